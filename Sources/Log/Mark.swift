package import Core

/// A place between two records of a log, with what leads up to it.
package struct Mark: Hashable, Sendable {
  /// How many values lie before it.
  package var offset = 0
  /// The size of those values, so that any range is measured by one subtraction.
  package var bytes = 0
  /// The sequence and the time of the record before it.
  package var sequence: UInt64 = 0
  package var time = Timestamp.earliest

  /// The beginning of a log.
  package init() {}

  package init(offset: Int, bytes: Int, sequence: UInt64, time: Timestamp) {
    self.offset = offset
    self.bytes = bytes
    self.sequence = sequence
    self.time = time
  }

  /// The stamp of a record that follows this place.
  package func stamp(sequence: UInt64, time: Timestamp) -> Stamp {
    Stamp(offset: offset, bytesBefore: bytes, sequence: sequence, time: time)
  }
}

/// What a log can be searched by. Each field grows from one record to the next, or stays.
package struct Stamp: Hashable, Sendable {
  package let offset: Int
  package let bytesBefore: Int
  package let sequence: UInt64
  package let time: Timestamp

  /// The place after the record, whose value has that size.
  package func mark(afterBytes size: Int) -> Mark {
    Mark(offset: offset + 1, bytes: bytesBefore + size, sequence: sequence, time: time)
  }
}
