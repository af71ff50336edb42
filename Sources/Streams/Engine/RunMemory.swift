import Core
import Signals

/// Counts what one run holds, against its own limit and against the limit that all runs share.
struct RunMemory: ~Copyable {
  /// A run that holds no more than this is never failed for what other runs hold.
  private static let smallRun = 64 << 10

  /// The bytes that the run's stages hold.
  private(set) var footprint = 0

  private let allRuns: Gauge
  /// What this run has added to `allRuns`. It has some slack over `footprint`, so that most polls
  /// need not touch a counter that every thread shares.
  private var reserved = 0
  private var footprintAtLastAttempt = 0
  /// The sources of a durable run that are pending only because it holds too much.
  private var waitingSources: [Context] = []

  init(allRuns: Gauge) { self.allRuns = allRuns }

  deinit { allRuns.add(-reserved) }

  /// `bytes` is negative for memory that was released.
  mutating func add(_ bytes: Int) { footprint += bytes }

  /// The limit that the run is over, or `nil` if it may take more values.
  func shortage(under limits: Limits) -> StreamError? {
    if footprint > limits.runMemory { return .runMemory(of: limits) }
    return footprint > Self.smallRun && allRuns.value > limits.allRunsMemory ? .allRunsMemory : nil
  }

  /// Brings the shared counter up to date. Returns `false` if this run has grown while all runs
  /// together hold too much.
  mutating func reserveFootprint(under limits: Limits) -> Bool {
    let hasGrown = footprint > reserved
    guard hasGrown || footprint + Self.smallRun / 16 < reserved / 2 else { return true }
    let wanted = footprint + footprint / 8
    let total = allRuns.add(wanted - reserved)
    reserved = wanted
    return !hasGrown || footprint <= Self.smallRun || total <= limits.allRunsMemory
  }

  /// Whether the run holds over twice its limit, and more than when it last tried again. A run that
  /// is shrinking must be let go on, or it could never get back under the limit.
  func isGrowingFarOverLimit(of limits: Limits) -> Bool {
    footprint / 2 > limits.runMemory && footprint > footprintAtLastAttempt
  }

  /// Notes that the run is trying again after a stall.
  mutating func beginAttempt() { footprintAtLastAttempt = footprint }

  var hasWaitingSources: Bool { !waitingSources.isEmpty }

  mutating func addWaitingSource(_ source: Context) { waitingSources.append(source) }

  mutating func removeWaitingSources() -> [Context] {
    defer { waitingSources = [] }
    return waitingSources
  }
}

extension StreamError {
  static func runMemory(of limits: Limits) -> Self {
    Self(code: "limit", message: "The run holds more than \(limits.runMemory.byteSizeDescription).")
  }

  static var allRunsMemory: Self {
    Self(
      code: "limit",
      message: "All runs together hold too much of --max-memory for this one to grow.")
  }
}
