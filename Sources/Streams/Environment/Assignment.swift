package import Core
package import Signals

/// A value or a completion that a run publishes to a subject.
package struct Assignment: Sendable {
  package enum Content: Sendable {
    /// Minified JSON.
    case value([UInt8], hops: Int)
    case completion(Completion)
  }

  package enum Outcome: Sendable {
    case published
    /// The subject had completed, and took nothing.
    case completed
    /// It can never be published, or not now: `limit` or `unavailable`.
    case refused(StreamError)
  }

  /// An assignment that has been made.
  package struct Ticket {
    /// Set if it was answered at once.
    package private(set) var outcome: Outcome?
    /// Whether it waits for a subject's readers, which may take any time, or only for a commit.
    package let isWaitingForRoom: Bool
    /// Whether nobody could tell if the run went on to its next values, and published those too,
    /// before this one is answered. They then share one commit.
    package var allowsMore = false
    /// Gives up on it if it still waits for room. Otherwise it goes ahead.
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
