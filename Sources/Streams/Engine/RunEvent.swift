import Core
package import Signals

/// The result of polling a run. Poll again at once after a value, a skip, or any signal but the
/// completion.
package enum RunEvent: Sendable {
  case value(Item)
  /// A warning comes before the value that it is about. A gap is held back until there is demand,
  /// or until just before the completion.
  case signal(Signal)
  /// A durable run has skipped this value because of the error.
  case skipped(StreamError, value: Payload)
  /// A durable run has met a failure that skipping a value cannot cure. It keeps all its state, and
  /// does nothing until `tryAgain`.
  case stalled(StreamError)

  /// `wake` will be called when there may be more. Poll again also when demand changes.
  case pending
  /// The budget is spent. Poll again on a later turn of the loop.
  case yielded
}
