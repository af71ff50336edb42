import Core
import Log
import Streams

/// Takes a standing run's checkpoints: with all output, and otherwise when one is due.
///
/// Without output a crash only makes the run take the same values again, so there is no hurry.
final class Checkpointer {
  /// What there is to save of a run.
  enum State {
    case running(Run)
    /// A snapshot from which the definition cannot go on as it stands.
    case suspended(Snapshot)
    case none

    var isSuspended: Bool { if case .suspended = self { true } else { false } }
    var hasYielded: Bool { if case .running(let run) = self { run.hasYielded } else { false } }
  }

  private static let delay = Interval.milliseconds(100)
  /// A large state is saved less often, so that saving takes a small share of the run's time.
  private static let delayPerByte = Interval(nanoseconds: 150)
  /// After a crash, a timer may fire late by the time since the last checkpoint. So a run that has
  /// timers saves one after a quarter of the time that it has been idle, within these bounds.
  private static let idleDelays = (least: Interval.seconds(1), most: Interval.minutes(1))

  private let name: Name
  private let fingerprint: UInt64
  private let loop: Loop
  private var timer: Timer?
  private(set) var isDue = false
  /// Whether the timer is set only because the run's own timers are running.
  private var isIdle = false
  private var lastWork: Instant
  private var lastSize = 0
  /// The run whose parts the store has.
  private weak var saved: Run?

  /// `wake` is called when a checkpoint becomes due.
  init(for name: Name, fingerprint: UInt64, on loop: Loop, wake: @escaping () -> Void) {
    self.name = name
    self.fingerprint = fingerprint
    self.loop = loop
    lastWork = loop.now
    timer = Timer(on: loop) { [weak self] in
      self?.isDue = true
      wake()
    }
  }

  deinit { timer?.cancel() }

  func request() { isDue = true }

  func runDidWork() {
    lastWork = loop.now
    guard isIdle || timer?.isSet == false else { return }
    isIdle = false
    timer?.set(after: Self.delay + Self.delayPerByte * lastSize)
  }

  func save(_ state: State, at positions: SourcePositions) -> Checkpoint {
    var checkpoint = Checkpoint(
      pipeline: name, fingerprint: fingerprint, positions: positions.stored)
    var run: Run?
    switch state {
    case .running(let running):
      run = running
      checkpoint.state = running.saveChanges()
      checkpoint.isPartial = running === saved
    case .suspended(let snapshot): checkpoint.state = snapshot
    case .none: break
    }
    saved = run
    lastSize = checkpoint.size
    isDue = false
    isIdle = run?.hasTimers == true
    timer?.cancel()
    if isIdle {
      let quarter = Interval(nanoseconds: (loop.now - lastWork).nanoseconds / 4)
      let delay = min(max(quarter, Self.idleDelays.least), Self.idleDelays.most)
      timer?.set(after: delay + Self.delayPerByte * lastSize)
    }
    return checkpoint
  }
}
