package import Broker
package import Signals

/// Anything that a subscriber is sent besides values.
package enum ControlEvent {
  /// The first event of a stream. `resumedID` is the id that the client resumes from, as the client
  /// wrote it. If there is none, the event has the id of `position`.
  case opened(Subscription.Status, position: EventID, resumedID: String?)
  /// A gap, a reset, a warning or the completion. `id` is `nil` if it does not move the stream on.
  case signal(Signal, from: StreamName, id: EventID?)
  /// One of many streams has completed, and the others go on.
  case streamEnded(Completion, of: StreamName, id: EventID)
  /// A stage of a traced run has emitted something. `suppressed` counts earlier ones that were dropped.
  case trace(TimelineEvent, stage: String, suppressed: Int)
  /// Nothing has been sent for a while, and proxies must not take the connection for dead.
  case heartbeat
  /// The subscriber's token has expired, or has been revoked.
  case tokenExpired
  /// The subscription is refused for now, and the client should try again.
  case retryLater(reason: String)
}

/// A control event in one syntax: the bytes to send, if any, and whether the stream ends after them.
package struct EncodedEvent: Equatable {
  /// How a stream ends.
  package enum Ending {
    /// The stream is complete.
    case finish
    /// The stream is broken off, so that the client can tell that it is incomplete.
    case abort
  }

  package let bytes: [UInt8]
  /// `nil` if the stream goes on.
  package let ending: Ending?

  init(_ bytes: [UInt8] = [], ending: Ending? = nil) {
    self.bytes = bytes
    self.ending = ending
  }
}
