package import Core

/// Where values are committed before anyone sees them, and where their order is decided.
///
/// A store may call back on any thread, before or after the call returns. It never blocks a caller.
package protocol Store: Sendable {
  var epoch: Epoch { get }

  /// Whether `read` can bring back the values of durable writes once they have left memory.
  var keepsValues: Bool { get }

  /// Commits all of the writes or none, and reports the sequence of the first value or ending.
  /// The others follow it without a break, and every later commit's follow those.
  ///
  /// There is one commit at a time. Writes that arrive meanwhile form the next group.
  func commit(_ writes: [Write], then: @escaping @Sendable (Result<UInt64, StoreError>) -> Void)

  /// Reads the values of one log at exactly these offsets.
  func read(
    life: UInt64, offsets: Range<Int>,
    then: @escaping @Sendable (Result<[[UInt8]], StoreError>) -> Void)
}

/// What is added to one log: any of values, a note and its ending, in that order.
package struct Write: Sendable {
  package let life: UInt64
  /// The offset of the first value.
  package let offset: Int
  package let values: ValueBatch
  package let note: Note?
  package let ending: Ending?
  package let time: Timestamp
  package let hops: UInt8
  package let isDurable: Bool

  package init(
    life: UInt64, offset: Int, values: ValueBatch, note: Note? = nil, ending: Ending?,
    time: Timestamp, hops: UInt8,
    isDurable: Bool
  ) {
    self.life = life
    self.offset = offset
    self.values = values
    self.note = note
    self.ending = ending
    self.time = time
    self.hops = hops
    self.isDurable = isDurable
  }

  /// Each value takes a sequence, and so do the note and the ending.
  package var sequenceCount: UInt64 {
    UInt64(values.count) + (note == nil ? 0 : 1) + (ending == nil ? 0 : 1)
  }
}

package struct StoreError: Error, Hashable {
  package let message: String

  package init(_ message: String) { self.message = message }
}
