package import Core

/// What is added to one log: any of values, notes and its ending, in that order.
package struct Write: Sendable {
  package let life: UInt64
  /// Where the log ended before the commit that this is part of.
  package let tail: Mark
  package let values: ValueBatch
  package let time: Timestamp
  /// If not, the store only numbers it.
  package let isDurable: Bool
  /// One for each value, or none if all are 0.
  package var hops: [UInt8] = []
  package var notes: [Note] = []
  package var ending: Ending?
  package var key: IdempotencyKey?
  package var checkpoint: Checkpoint?

  package init(life: UInt64, tail: Mark, values: ValueBatch, time: Timestamp, isDurable: Bool) {
    (self.life, self.tail, self.values) = (life, tail, values)
    (self.time, self.isDurable) = (time, isDurable)
  }

  /// Each value takes a sequence, and so do each note and the ending.
  package var sequenceCount: UInt64 {
    UInt64(values.count + notes.count + (ending == nil ? 0 : 1))
  }

  package func hops(at index: Int) -> UInt8 { hops.isEmpty ? 0 : hops[index] }
}

/// A client's name for a request, and what that request said.
package struct IdempotencyKey: Hashable, Sendable {
  package static let lifetime = Interval.minutes(10)

  package let text: String
  package let digest: UInt64

  package init(_ text: String, digest: UInt64) { (self.text, self.digest) = (text, digest) }
}
