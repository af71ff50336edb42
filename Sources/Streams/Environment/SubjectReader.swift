import Core
package import Signals

/// A run's cursor into a subject, or into all that match a pattern.
package protocol SubjectReader: AnyObject {
  /// Returns `nil` when there is nothing now, and then the reader's `wake` will be called.
  ///
  /// Without demand it returns no value, and notes that there is no demand, which is what makes
  /// `buffer` and a current value's conflation apply. So a source that stops being wanted must be
  /// asked once with `false`.
  func next(demand: Bool) -> SubjectEvent?

  /// Whether `next` returned `nil` only because it is waiting for values to come back from disk,
  /// or for a shared run that it has started to have its first turn.
  var isLoading: Bool { get }

  /// The place after all that `next` has returned. Given as `resume`, it opens a reader there.
  var bookmark: String { get }

  /// Whether it reads one subject whose newest value stays true, and would be given that again.
  var isState: Bool { get }

  /// The gap that lies at its place, if it has yet to report one.
  func takeUntoldGap() -> Signal?

  func cancel()
}

extension SubjectReader {
  package func takeUntoldGap() -> Signal? { nil }
}

/// What a run's source reads.
package enum SubjectEvent: Sendable {
  case value(Publication)
  /// `sequence` is that of a completion, which takes its turn among values.
  case signal(Signal, sequence: UInt64 = 0)
}
