import Core
import Signals

/// What all the stages of one run share.
final class RunState {
  private static let smallRun = 64 << 10

  let environment: any Environment
  let limits: Limits
  let meter: Meter
  var notices = NoticeQueue()
  /// The sum of the stages' footprints.
  var footprint = 0
  /// The event being handled.
  private(set) var order: EventOrder

  /// What the loop's clock reads when the run's own reads zero.
  private(set) var clockOffset: Interval
  var alarmsSet = 0
  var runningAlarms = 0
  var isRestoring = false
  /// While an edit inserts a stage, the input that it makes for its upstream.
  var upstreamOfInsertion: Input?
  let isDurable: Bool
  /// The failure that has stopped a durable run. While there is one, no stage is polled.
  var stall: StreamError?
  /// The sources that are pending only because the run holds too much.
  var sourcesWaitingForMemory: [Context] = []
  var lastAttempt: Instant?
  /// A run that holds far too much may still go on for as long as it shrinks.
  var footprintAtLastAttempt = 0
  var propagatingFailure: End?
  var isSuperseded = false
  /// While there are any, no stage is polled.
  var suspensions = 0
  /// What the run has published while handling the event, which is part of that event.
  var ownPublishes: UInt64 = 0
  var onResume: (() -> Void)?
  /// The meter's reading when the subscription that is under way began.
  var subscriptionStart: Int?

  /// What it has added to the memory of all runs: a little more than its footprint.
  private var reserved = 0
  private let allRuns: Gauge
  private var partSetsMade = 0
  private let budget: Int
  private var budgetEnd: Int

  init(environment: any Environment, meter: Meter, budget: Int) {
    self.environment = environment
    self.meter = meter
    self.budget = budget
    isDurable = environment.isDurable
    limits = environment.limits
    allRuns = environment.runMemory
    budgetEnd = meter.steps.saturatingAdding(budget)
    order = EventOrder(sequence: environment.sequence)
    clockOffset = Interval(nanoseconds: environment.loop.now.nanoseconds)
  }

  deinit { allRuns.add(-reserved) }

  /// Why it may take no more values, if it holds too much.
  var memoryShortage: StreamError? {
    if footprint > limits.runMemory { return .runMemory(of: limits) }
    return footprint > Self.smallRun && allRuns.value > limits.allRunsMemory ? .allRunsMemory : nil
  }

  func wakeSourcesWaitingForMemory() {
    let sources = sourcesWaitingForMemory
    sourcesWaitingForMemory = []
    for source in sources { source.wake() }
  }

  /// Counts its footprint among that of all runs. Returns the error if it has to fail for that.
  func accountForMemory() -> StreamError? {
    let hasRoom = reserveFootprint()
    guard footprint > limits.runMemory || !hasRoom else { return nil }
    guard isDurable else { return memoryShortage ?? .allRunsMemory }
    // A durable run stalls at its sources. This catches one that grows by what it has taken already.
    if footprint / 2 > limits.runMemory, footprint > footprintAtLastAttempt {
      stall = stall ?? memoryShortage
    }
    return nil
  }

  /// Returns `false` if it has grown while all runs together hold too much. A small run never fails.
  private func reserveFootprint() -> Bool {
    let hasGrown = footprint > reserved
    guard hasGrown || footprint + Self.smallRun / 16 < reserved / 2 else { return true }
    let wanted = footprint + footprint / 8
    let total = allRuns.add(wanted - reserved)
    reserved = wanted
    return !hasGrown || footprint <= Self.smallRun || total <= limits.allRunsMemory
  }

  var now: Instant { environment.loop.now + clockOffset * -1 }

  var isExhausted: Bool { meter.steps >= budgetEnd || suspensions > 0 || stall != nil }

  func renewBudget() { budgetEnd = meter.steps.saturatingAdding(budget) }

  func nextPartSetNumber() -> Int {
    partSetsMade += 1
    return partSetsMade
  }

  /// Makes the newest publish the event being handled, if there was one since the last event.
  func advanceToLatestPublish() {
    let sequence = environment.sequence
    guard EventOrder(sequence: sequence - min(sequence, ownPublishes)) > order else { return }
    order = EventOrder(sequence: sequence)
    ownPublishes = 0
  }

  /// Starts an event that is no publish.
  func beginEvent() {
    ownPublishes = 0
    advanceToLatestPublish()
    order.eventsSincePublish += 1
  }

  /// Comes after the stages, since their shelves get numbers as they are saved.
  func transferPartSetCount(_ archive: Archive) { archive.transfer(&partSetsMade) }

  func transfer(_ archive: Archive) {
    var time = now
    archive.transfer(&time)
    archive.transfer(&order)
    archive.transfer(&alarmsSet)
    if archive.version < 2 { transferPartSetCount(archive) }
    notices.transfer(archive)
    guard archive.isRestoring, !archive.isDamaged else { return }
    clockOffset = environment.loop.now - time
  }
}

extension StreamError {
  static func runMemory(of limits: Limits) -> Self {
    Self(code: "limit", message: "The run holds more than \(limits.runMemory.byteSizeDescription).")
  }

  fileprivate static var allRunsMemory: Self {
    Self(
      code: "limit",
      message: "All runs together hold too much of --max-memory for this one to grow.")
  }
}
