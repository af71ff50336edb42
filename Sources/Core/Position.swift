/// A place in a subject's log, between two values. As text, it is the event id of the value before
/// it, which is what a client resumes from.
package struct Position: Hashable, Sendable {
  /// The run of the server that gave out `sequence`.
  package var epoch: Epoch
  /// Distinguishes a subject from an earlier one of the same name. It is unique within a store.
  package var incarnation: UInt64
  /// How many of the subject's values lie before this place.
  package var offset: Int
  /// The store-wide sequence of the value before this place, or 0.
  package var sequence: UInt64

  package init(epoch: Epoch, incarnation: UInt64, offset: Int, sequence: UInt64) {
    self.epoch = epoch
    self.incarnation = incarnation
    self.offset = offset
    self.sequence = sequence
  }

  /// The most bytes that an event id takes.
  package static var maxLength: Int { 51 }

  /// Appends the event id.
  package func write(to text: inout [UInt8]) {
    text.append(atMost: Self.maxLength) { $0.write(self) }
  }
}

extension ByteWriter {
  package mutating func write(_ position: Position) {
    // A local copy stays in registers, which `self` could not while bytes are being written.
    var writer = self
    writer.write(stemOf: position)
    writer.write(offset: position.offset, sequence: position.sequence)
    self = writer
  }

  /// Writes the start of an event id, which is the same for every value of a log.
  @inline(__always)
  package mutating func write(stemOf position: Position) {
    write(position.epoch, tag: "s")
    write(idField: position.incarnation)
  }

  /// Writes the rest of an event id, after its stem.
  @inlinable @inline(__always)
  package mutating func write(offset: Int, sequence: UInt64) {
    write(idField: UInt64(offset))
    write(idField: sequence)
  }
}

extension Position: LosslessStringConvertible {
  package init?(_ text: String) {
    guard let (epoch, fields) = Epoch.read(text, tag: "s"), fields.count == 3 else { return nil }
    self.init(epoch: epoch, incarnation: fields[0], offset: Int(fields[1]), sequence: fields[2])
  }

  package var description: String {
    var text: [UInt8] = []
    write(to: &text)
    return String(utf8: text)
  }
}
