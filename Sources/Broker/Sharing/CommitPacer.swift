import Core

/// Decides whether a busy run's output waits for more, so that it needs fewer checkpoints.
///
/// Each commit saves all the state that has changed since the one before, so a run that commits half
/// as often saves about half as much. A run is busy once it has used a whole turn since its last
/// commit. It then waits while it has more to do, and after that for as long as its last commit took,
/// which is about when a producer's next values will be stored. A run that is not busy never waits.
final class CommitPacer {
  private let loop: Loop
  private let timer: Timer
  private var isBusy = false
  private var lastWork: Instant
  private var commitStart: Instant
  private var commitDuration = Interval.zero

  /// `wake` is called when a wait is over.
  init(on loop: Loop, wake: @escaping () -> Void) {
    self.loop = loop
    timer = Timer(on: loop, action: wake)
    lastWork = loop.now
    commitStart = lastWork
  }

  deinit { timer.cancel() }

  func runDidWork(andYielded hasYielded: Bool) {
    lastWork = loop.now
    if hasYielded { isBusy = true }
  }

  /// Returns `true` if the next commit should wait. The run is then flushed again in time.
  func delaysCommit(whileYielding hasYielded: Bool) -> Bool {
    guard isBusy, !hasYielded else { return isBusy }
    let deadline = lastWork + commitDuration
    guard loop.now < deadline else { return false }
    timer.set(at: deadline)
    return true
  }

  func commitDidBegin() {
    isBusy = false
    commitStart = loop.now
    timer.cancel()
  }

  func commitDidEnd() { commitDuration = loop.now - commitStart }
}
