import Core
import Log
import Operators
import Streams
import Subjects

/// Takes an `always` run's checkpoints: with all output, and otherwise when one is due.
///
/// Without output a crash only makes the run take the same values again, so there is no hurry.
final class Checkpointer {
  private static let delay = Interval.milliseconds(100)
  /// A large state is saved less often, so that saving takes a small share of the run's time.
  private static let delayPerByte = Interval(nanoseconds: 50)
  /// The time that a crash can give back to a timer is a quarter of the quiet before it, in these bounds.
  private static let idleDelays = (least: Interval.seconds(1), most: Interval.minutes(1))

  let escrow = Escrow()

  private let name: Name
  private let fingerprint: UInt64
  private let loop: Loop
  private var timer: Timer?
  private var isDue = false
  /// Whether the timer is set only because the run's own timers are running.
  private var isIdle = false
  private var lastWork: Instant
  private var lastSize = 0
  /// The run whose parts the store has.
  private weak var saved: Run?

  /// `wake` is called when a checkpoint becomes due.
  init(for name: Name, fingerprint: UInt64, on loop: Loop, wake: @escaping () -> Void) {
    (self.name, self.fingerprint, self.loop, lastWork) = (name, fingerprint, loop, loop.now)
    timer = Timer(on: loop) { [weak self] in
      self?.isDue = true
      wake()
    }
  }

  deinit { timer?.cancel() }

  func request() { isDue = true }

  func didRestore(_ run: Run) { saved = run }

  func runDidWork() {
    lastWork = loop.now
    guard isIdle || timer?.isSet == false else { return }
    isIdle = false
    timer?.set(after: Self.delay + Self.delayPerByte * lastSize)
  }

  /// `run` is `nil` if it has ended, or waits to be restarted.
  func save(_ run: Run?, at places: Places, withOutput: Bool) -> LogWriter.Saving? {
    // A producer may be waiting for what is in escrow.
    guard withOutput || isDue || !escrow.isEmpty else { return nil }
    var checkpoint = Checkpoint(pipeline: name, fingerprint: fingerprint, places: places.stored)
    if let snapshot = run?.saveChanges() {
      (checkpoint.snapshot, checkpoint.parts) = (snapshot.bytes, snapshot.parts)
      (checkpoint.isPartial, checkpoint.droppedShelves) = (run === saved, snapshot.droppedShelves)
    }
    (saved, lastSize, isDue, isIdle) = (run, checkpoint.size, false, run?.hasTimers == true)
    timer?.cancel()
    if isIdle {
      let quarter = Interval(nanoseconds: (loop.now - lastWork).nanoseconds / 4)
      let delay = min(max(quarter, Self.idleDelays.least), Self.idleDelays.most)
      timer?.set(after: delay + Self.delayPerByte * lastSize)
    }
    return (checkpoint, escrow.seal())
  }
}
