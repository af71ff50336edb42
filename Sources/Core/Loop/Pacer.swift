/// Keeps one kind of work that cannot be suspended to a third of a loop's time.
///
/// Work is done at once while it is quick. After a piece that took long, the next waits for twice
/// as long, so that other work gets the loop, and any lock, in between. It belongs to its loop.
package final class Pacer {
  /// Work may take this long in a row before any of it has to wait.
  private static let burst = Interval.milliseconds(10)
  /// How much time has to pass for each unit of work.
  private static let ratio = 3

  private let loop: Loop
  private var waiting = Deque<() -> Void>()
  /// Each piece of work moves this on by `ratio` times the time that it took.
  private var paidUntil: Instant
  private var timer: Timer?

  package init(on loop: Loop) {
    self.loop = loop
    paidUntil = loop.now
  }

  /// Does the work now or later, after all that was given before it.
  package func perform(_ work: @escaping () -> Void) {
    waiting.append(work)
    if waiting.count == 1, timer?.isSet != true { performWaiting() }
  }

  private func performWaiting() {
    while paidUntil <= loop.now + Self.burst * Self.ratio, let work = waiting.popFirst() {
      let start = loop.now
      work()
      paidUntil = max(paidUntil, start) + (loop.now - start) * Self.ratio
    }
    guard !waiting.isEmpty else { return }
    timer = timer ?? Timer(on: loop) { [weak self] in self?.performWaiting() }
    timer?.set(at: paidUntil)
  }
}
