import Core
import Signals

/// What all the stages of one run share. Stages reach it through their `Context`.
///
/// It belongs to the run's loop. No stage is polled while the run `mustYield`.
final class RunState {
  /// Whether a durable run is stopped by a failure, and when it last tried again.
  struct Stall {
    private(set) var error: StreamError?
    private(set) var lastAttempt: Instant?
    private var isReported = false

    var isActive: Bool { if case .some = error { true } else { false } }

    /// A run that is stalled already keeps its first error.
    mutating func begin(with error: StreamError?) { self.error = self.error ?? error }

    mutating func replaceError(with error: StreamError) { self.error = error }

    /// Returns `true` once for each stall.
    mutating func shouldReport() -> Bool {
      defer { isReported = true }
      return !isReported
    }

    mutating func end(at now: Instant) {
      error = nil
      lastAttempt = now
      isReported = false
    }
  }

  /// Counts the reads and commits of the store that the whole run is waiting for.
  struct Suspensions {
    var onResume: (() -> Void)?
    private var count = 0

    var isEmpty: Bool { count == 0 }

    mutating func begin() { count += 1 }

    /// Returns what to call if that was the last. It may re-enter the run, so the caller calls it.
    mutating func end() -> (() -> Void)? {
      count -= 1
      return isEmpty ? onResume : nil
    }
  }

  let environment: any Environment
  let limits: Limits
  let isDurable: Bool
  let meter: Meter

  var budget: RunBudget
  var memory: RunMemory
  var clock: RunClock
  var events: EventSequencer
  var notices = NoticeQueue()
  var stall = Stall()
  var suspensions = Suspensions()

  /// Where a `Transformer` puts its results. It is empty in between, and is kept here only so that
  /// all stages reuse one buffer.
  var results: [Item] = []

  var isRestoring = false
  /// True while a stage that an edit has added or replaced is subscribed to, with its own inputs.
  var isStartingAddedStage = false
  var isSuperseded = false
  /// Set while the stages upstream of a failure are being released.
  var propagatingFailure: End?
  /// While an edit inserts a stage, the input that the stage has made for its upstream.
  var upstreamOfInsertion: Input?

  init(environment: any Environment, meter: Meter, budget: Int) {
    self.environment = environment
    self.meter = meter
    self.budget = RunBudget(meter: meter, stepsPerTurn: budget)
    limits = environment.limits
    isDurable = environment.isDurable
    memory = RunMemory(in: environment.memory, isDurable: isDurable, limits: limits)
    clock = RunClock(on: environment.loop)
    environment.refreshSequence()
    events = EventSequencer(sequence: environment.sequence)
  }

  var now: Instant { clock.now(on: environment.loop) }

  var mustYield: Bool { budget.isSpent || !suspensions.isEmpty || stall.isActive }

  /// Starts an event that is not a publish.
  func beginEvent() {
    environment.refreshSequence()
    events.beginEvent(after: environment.sequence)
  }

  /// Checks the run's footprint after a poll. Returns an error if the run has to fail for it.
  func accountForMemory() -> StreamError? {
    memory.updateAccount()
    guard memory.isOverOwnLimit else { return nil }
    guard isDurable else { return memory.shortage }
    // A durable run normally stops at its sources. This catches one that keeps growing from the
    // values that it has taken already.
    if memory.isGrowingFarOverLimit { stall.begin(with: memory.shortage) }
    return nil
  }

  func wakeSourcesWaitingForMemory() {
    for source in memory.removeWaitingSources() { source.wake() }
  }

  func transfer(_ archive: Archive) {
    var time = now
    archive.transfer(&time)
    events.transfer(archive)
    clock.transferSettingCount(archive)
    // Version 1 has the count of part sets here. A restored run numbers its sets anew.
    if archive.version < 2 { _ = archive.exchange(0) }
    notices.transfer(archive)
    guard archive.isRestoring, !archive.isDamaged else { return }
    clock.resume(at: time, on: environment.loop)
  }
}
