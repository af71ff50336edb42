import Core
package import Signals

/// What polling a run gives. The caller polls again after a value, a skip, or a signal other than the completion.
package enum RunEvent: Sendable {
  case value(Item)
  /// A warning comes before the value that it is about. A gap is held until there is demand, or until
  /// just before the completion. By the completion the run has released everything.
  case signal(Signal)
  /// In a durable run, a warning about a value that went no further.
  case skipped(StreamError, value: Payload)
  /// A durable run has met a failure that no value accounts for. It keeps all its state, and does
  /// nothing until it is told to try again.
  case stalled(StreamError)

  /// `wake` will be called when there may be more. Poll again also when demand changes.
  case pending
  /// The budget is used. Poll again on a later turn of the loop.
  case yielded
}
