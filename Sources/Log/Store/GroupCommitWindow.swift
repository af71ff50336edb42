package import Core

/// Decides whether a commit waits for more writes.
///
/// Clients that have just been answered mostly send again at once. Committing without them would
/// split them into two groups that take turns, at twice the cost. So a commit waits a moment for as
/// many writes as the last one had. A lone client never waits, and nobody does after a pause.
package final class GroupCommitWindow {
  package private(set) var isCommitting = false
  private let maxDelay: Interval
  private let clock: any Clock
  private var commitStart = Instant(nanoseconds: 0)
  private var expectedWrites = 0
  private var deadline = Instant(nanoseconds: 0)

  package init(maxDelay: Interval, clock: any Clock) {
    self.maxDelay = maxDelay
    self.clock = clock
  }

  package var timeCommitting: Interval { clock.now - commitStart }

  package func commitDidBegin() {
    isCommitting = true
    commitStart = clock.now
  }

  package func commitDidEnd(durableWrites: Int, whileWaiting waiting: Int) {
    isCommitting = false
    guard durableWrites > 0 else { return }
    expectedWrites = durableWrites + waiting
    deadline = clock.now + maxDelay
  }

  /// Whether a loop has to be woken now that this many writes wait. If not, one is coming already:
  /// for the first of them, or at the end of the commit that is under way.
  package func needsFlush(waiting count: Int) -> Bool {
    !isCommitting && (count == 1 || count >= expectedWrites)
  }

  /// Until when that many writes wait for more, if they do.
  package func deadline(for count: Int) -> Instant? {
    count > 0 && count < expectedWrites && clock.now < deadline ? deadline : nil
  }
}
