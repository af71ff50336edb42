package import Core

/// What polling a run gives. The caller polls again after any event but the last four.
package enum RunEvent: Sendable {
  case value(Item)
  /// Held until there is demand, or until just before the completion.
  case gap(missed: Int?, subject: Name?)
  case reset(reason: String)
  /// Comes before the value that it is about.
  case warning(StreamError)
  /// In a durable run, a warning about a value that went no further.
  case skipped(StreamError, value: Payload)
  /// A durable run has met a failure that no value accounts for. It keeps all its state, and does
  /// nothing until it is told to try again.
  case stalled(StreamError)
  /// Nothing follows, and the run has released everything.
  case completed(Completion)
  /// `wake` will be called when there may be more. Poll again also when demand changes.
  case pending
  /// The budget is used. Poll again on a later turn of the loop.
  case yielded
}
