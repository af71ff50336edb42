package import Core

/// What is added to one log: any of values, notes and its ending, in that order.
///
/// It is an object because it is handed around often, and copying its many arrays is dear.
package final class Write: Sendable {
  package let life: UInt64
  /// Where the log ended before the commit that this is part of.
  package let tail: Mark
  package let values: ValueBatch
  package let time: Timestamp
  /// If not, the store only numbers it.
  package let isDurable: Bool
  /// One for each value, or none if all are 0.
  private let hops: [UInt8]
  package let notes: [Note]
  package let ending: Ending?
  package let key: IdempotencyKey?
  package let checkpoint: Checkpoint?
  /// Each value takes a sequence, and so do each note and the ending.
  package let sequenceCount: UInt64

  package init(
    life: UInt64, tail: Mark, values: ValueBatch, time: Timestamp, isDurable: Bool,
    hops: [UInt8] = [], notes: [Note] = [], ending: Ending? = nil, key: IdempotencyKey? = nil,
    checkpoint: Checkpoint? = nil
  ) {
    sequenceCount = UInt64(values.count + notes.count + (ending == nil ? 0 : 1))
    (self.life, self.tail, self.values) = (life, tail, values)
    (self.time, self.isDurable, self.hops) = (time, isDurable, hops)
    (self.notes, self.ending, self.key, self.checkpoint) = (notes, ending, key, checkpoint)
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
