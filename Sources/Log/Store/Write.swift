package import Core
package import Signals

/// What is added to one log: any of values, signals and its ending, in that order.
///
/// It is an object because it is handed around often, and copying its arrays is dear.
package final class Write: Sendable {
  package let incarnation: UInt64
  /// Where the log ended before the commit that this is part of.
  package let tail: Mark
  package let values: ValueBatch
  package let time: Timestamp
  /// If false, the store gives it sequences but saves nothing.
  package let isDurable: Bool
  package let extras: Extras
  /// Each value takes a sequence, and so do each signal and the ending.
  package let sequenceCount: UInt64

  package init(
    incarnation: UInt64, tail: Mark, values: ValueBatch, time: Timestamp, isDurable: Bool,
    extras: Extras = Extras()
  ) {
    let others = extras.isEmpty ? 0 : extras.signals.count + (extras.ending == nil ? 0 : 1)
    sequenceCount = UInt64(values.count + others)
    self.incarnation = incarnation
    self.tail = tail
    self.values = values
    self.time = time
    self.isDurable = isDurable
    self.extras = extras
  }

  package var signals: [Signal] { extras.signals }
  package var ending: Ending? { extras.ending }
  package var key: IdempotencyKey? { extras.key }
  package var state: [StateEdit] { extras.state }

  package func provenance(at index: Int) -> Provenance {
    extras.isEmpty || extras.provenances.isEmpty ? .direct : extras.provenances[index]
  }
}

/// A client's name for a request, and what that request said.
package struct IdempotencyKey: Hashable, Sendable {
  package static let lifetime = Interval.minutes(10)

  package let text: String
  package let digest: UInt64

  package init(_ text: String, digest: UInt64) {
    self.text = text
    self.digest = digest
  }
}
