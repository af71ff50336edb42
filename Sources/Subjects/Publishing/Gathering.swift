import Core

/// Decides whether a commit waits for more writes.
///
/// Publishers that have just been answered mostly send again at once. Committing without them splits
/// a crowd into two groups that take turns, at twice the cost. A lone publisher never waits, and
/// nobody does after a pause.
struct Gathering {
  private let patience: Interval
  private var expected = 0
  private var deadline = Instant(nanoseconds: 0)

  init(patience: Interval) { self.patience = patience }

  mutating func didCommit(_ count: Int, whileWaiting waiting: Int, on clock: any Clock) {
    (expected, deadline) = (count + waiting, clock.now + patience)
  }

  func isComplete(with count: Int) -> Bool { count >= expected }

  /// Until when that many writes wait, if they do.
  func deadline(for count: Int, on clock: any Clock) -> Instant? {
    count > 0 && !isComplete(with: count) && clock.now < deadline ? deadline : nil
  }
}
