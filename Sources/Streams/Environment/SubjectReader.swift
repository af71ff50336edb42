import Core
package import Signals

/// A run's cursor into a subject, or into all that match a pattern.
package protocol SubjectReader: AnyObject {
  /// Returns the next event, or `nil` if there is none now. The reader's `wake` is then called when
  /// there may be one.
  ///
  /// Without demand it returns no value, and notes that the subscriber is behind. Only then do
  /// `buffer` and the conflation of a current value apply, so a source whose demand stops must call
  /// this once with `false`.
  func next(demand: Bool) -> SubjectEvent?

  /// Gives `body` the values that `next` would, until it returns `false`. It gives only those that are
  /// at hand and have no signal before them, which may be none.
  func takeValues(_ body: (Publication) -> Bool)

  /// Whether `next` returned `nil` only because values are being read from disk, or because a
  /// shared run that this reader started has yet to have its first turn.
  var isLoading: Bool { get }

  /// The position after everything that `next` has returned. `LogQuery.Resume` opens a reader
  /// there.
  var bookmark: String { get }

  /// Whether it reads a single `currentValue` or `future` subject, whose newest value any new
  /// reader would be given again.
  var isState: Bool { get }

  /// Returns the gap at the reader's position, if there is one that `next` has yet to report.
  func takeUntoldGap() -> Signal?

  /// Closes the reader, and releases the values that it kept in the log.
  func cancel()
}

extension SubjectReader {
  package func takeUntoldGap() -> Signal? { nil }
  package func takeValues(_ body: (Publication) -> Bool) {}
}

/// What a run's source reads.
package enum SubjectEvent: Sendable {
  case value(Publication)
  /// For a completion, `sequence` orders it among values.
  case signal(Signal, sequence: UInt64 = 0)
}
