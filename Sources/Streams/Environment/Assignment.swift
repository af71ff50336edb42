package import Core
package import Signals

/// A value or a completion that a run publishes to a subject.
package struct Assignment: Sendable {
  package enum Content: Sendable {
    /// Minified JSON, and how many times pipelines have published it or a value that it derives
    /// from.
    case value([UInt8], hops: Int)
    case completion(Completion)
  }

  /// The subject's answer.
  package enum Outcome: Sendable {
    case published
    /// The subject had completed, and took nothing.
    case completed
    /// The subject refused it: for good with the code `limit`, or for now with `unavailable`.
    case refused(StreamError)
  }

  /// What `Environment.publish` returns at once, before the subject may have answered.
  package struct Ticket {
    /// Set if the subject answered at once.
    package private(set) var outcome: Outcome?
    /// True if it waits for the readers of a full subject, which may take any time. False if it
    /// waits only for a commit.
    package let isWaitingForRoom: Bool
    /// Whether the run may publish its next values before this one is answered, so that they share
    /// one commit. It is set only when nobody could observe the difference.
    package var allowsMore = false
    /// Cancels the publish if it is still waiting for room, and otherwise does nothing.
    package let withdraw: () -> Void

    package init(outcome: Outcome) {
      self.init(isWaitingForRoom: false)
      self.outcome = outcome
    }

    package init(isWaitingForRoom: Bool, withdraw: @escaping () -> Void = {}) {
      self.isWaitingForRoom = isWaitingForRoom
      self.withdraw = withdraw
    }
  }

  package let subject: Name
  package let content: Content

  package init(_ content: Content, to subject: Name) {
    self.subject = subject
    self.content = content
  }
}
