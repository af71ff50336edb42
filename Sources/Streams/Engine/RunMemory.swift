import Core
import Signals

/// Counts what one run holds, against its own limit and in the account that all runs share.
///
/// When all hold too much, the largest cold runs fail, whichever run it was that grew. A durable run
/// is held only to what durable runs hold together.
struct RunMemory: ~Copyable {
  /// A run that holds no more than this is never failed for what other runs hold.
  private static let smallRun = 64 << 10

  /// The bytes that the run's stages hold.
  private(set) var footprint = 0
  /// How the account asks a cold run to give up its memory. A durable run has none.
  var claim: MemoryAccount.Claim?
  /// Set once the account has asked for that.
  var isReclaimed = false
  private let limit: Int
  /// The limit on all the runs that `gauge` counts.
  private let sharedLimit: Int
  private let account: MemoryAccount
  private let gauge: Gauge
  /// What this run has added to the account. It has some slack over `footprint`, so that most polls
  /// need not touch a counter that every thread shares.
  private var reserved = 0
  private var footprintAtLastAttempt = 0
  /// The sources of a durable run that are pending only because it holds too much.
  private var waitingSources: [Context] = []

  init(in account: MemoryAccount, isDurable: Bool, limits: Limits) {
    limit = limits.runMemory
    sharedLimit = limits.allRunsMemory
    self.account = account
    gauge = account[isDurable ? .durableRuns : .otherRuns]
  }

  deinit {
    gauge.add(-reserved)
    if let claim { account.withdraw(claim) }
  }

  /// `bytes` is negative for memory that was released.
  mutating func add(_ bytes: Int) { footprint += bytes }

  /// The limit that a durable run is over, or `nil` if it may take more values.
  var shortage: StreamError? {
    isOverOwnLimit ? .runMemory(limit) : isOverSharedLimit ? .allRunsMemory : nil
  }

  /// Whether the run is over no limit, as it nearly always is.
  var isWithinLimits: Bool { !isOverOwnLimit && !isOverSharedLimit }

  var isOverOwnLimit: Bool { footprint > limit }

  private var isOverSharedLimit: Bool { footprint > Self.smallRun && gauge.value > sharedLimit }

  /// Brings the account up to date, and has it make room if this run has grown.
  mutating func updateAccount() {
    guard footprint > reserved || footprint + Self.smallRun / 16 < reserved / 2 else { return }
    reserveAnew()
  }

  private mutating func reserveAnew() {
    let hasGrown = footprint > reserved
    let wanted = footprint + footprint / 8
    gauge.add(wanted - reserved)
    reserved = wanted
    if let claim {
      footprint > Self.smallRun ? account.register(claim, size: wanted) : account.withdraw(claim)
    }
    if hasGrown { account.reclaim(above: sharedLimit) }
  }

  /// Whether the run holds over twice its limit, and more than when it last tried again. A run that
  /// is shrinking must be let go on, or it could never get back under the limit.
  var isGrowingFarOverLimit: Bool {
    footprint / 2 > limit && footprint > footprintAtLastAttempt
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
  static func runMemory(_ limit: Int) -> Self {
    Self(code: "limit", message: "The run holds more than \(limit.byteSizeDescription).")
  }

  static var allRunsMemory: Self {
    Self(
      code: "limit",
      message: "All runs together hold too much of --max-memory, and this is one of the largest.")
  }
}
