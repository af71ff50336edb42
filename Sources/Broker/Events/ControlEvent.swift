package import Core
package import Streams
package import Subjects

/// Something that a subscriber is told besides values. None of it needs demand.
package enum ControlEvent {
  /// `missed` is `nil` if the number is unknown.
  case gap(missed: Int?)
  case reset(ResetReason)
  /// `suppressed` counts the warnings before this one that were not sent.
  case warning(StreamError, suppressed: Int)
  /// One of many streams has completed, and the others go on.
  case end(Completion)
  case completion(Completion)
  /// What a stage emitted. `suppressed` counts those before it that a full socket had no room for.
  case trace(pointer: String, TimelineEvent, suppressed: Int)
}

/// The stream that an event comes from. A pipeline's gap names its source subject too.
package struct StreamName: Hashable, Sendable {
  package var subject: Name?
  package var pipeline: Name?

  init(subject: Name? = nil, pipeline: Name? = nil) {
    self.subject = subject
    self.pipeline = pipeline
  }
}
