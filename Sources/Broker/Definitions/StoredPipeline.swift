package import Core
package import JSON
import Operators
package import Signals
import Streams
import Subjects

/// A pipeline as `GET` describes it.
package struct PipelineStatus: Sendable {
  /// What its runs are doing.
  package enum Activity: String, Sendable {
    case running, stalled, finished
    /// It has no run.
    case idle
  }
  package let name: Name
  package var definition: JSON
  package var subscribers = 0
  package var runs = 0
  /// Values that an operator skipped, over all runs.
  package var skipped = 0
  package var lastError: StreamError?
  package var activity = Activity.idle
}

/// A stored pipeline, from its first `PUT` to its `DELETE`.
///
/// A shared run is started under this lock, so whoever finds its log knows that it has subscribed.
/// That takes the locks of the pipelines that it names, which is safe because there are no cycles.
final class StoredPipeline: Sendable {
  struct State {
    /// `nil` once deleted.
    var pipeline: Pipeline?
    /// Counts the changes that restart its runs. A fingerprint would miss a change and its undoing.
    var generation = 0
    /// What its subscribers are told of the last of those.
    var resetReason = ResetReason.redefined
    /// Counts those changes, and also the ones that keep its run.
    var revision = 0
    var status: PipelineStatus
    /// Of the subscribers that have left.
    var pastStats = PipelineStats()
    /// The logs of the current definition, if it is shared, by `PipelineInstance.logKey`.
    var logs: [Arguments?: SharedLog] = [:]

    /// The one log of a `manual` or `always` pipeline.
    var standingLog: SharedLog? {
      get { logs[Arguments?.none] }
      set { logs[Arguments?.none] = newValue }
    }

    mutating func beginGeneration(because reason: ResetReason) {
      generation += 1
      revision += 1
      resetReason = reason
    }
  }

  private struct Health {
    var skipped = 0
    var lastError: StreamError?
    var isStalled = false
    /// In a cluster, the error on which its run on another node is stalled.
    var stallElsewhere: StreamError?
  }

  let name: Name
  let state: Locked<State>

  private let totals: PipelineRegistry.Totals
  /// These are apart from `state`, since a run may report them while it is started under that lock.
  private let health = Locked(Health())

  init(named name: Name, totals: PipelineRegistry.Totals) {
    self.name = name
    self.totals = totals
    state = Locked(State(status: PipelineStatus(name: name, definition: .null)))
  }

  var pipeline: Pipeline? { state.withLock { $0.pipeline } }

  var current: (pipeline: Pipeline, generation: Int, resetReason: ResetReason)? {
    state.withLock { state in state.pipeline.map { ($0, state.generation, state.resetReason) } }
  }

  var status: PipelineStatus? {
    let health = health.withLock { $0 }
    return state.withLock { state in
      guard let pipeline = state.pipeline else { return nil }
      var status = state.status
      status.runs =
        pipeline.sharing == nil ? status.subscribers : state.logs.values.count(where: \.isConnected)
      status.skipped = health.skipped
      status.lastError = health.stallElsewhere ?? health.lastError
      let logs = state.logs.values
      if health.isStalled || (health.stallElsewhere != nil && pipeline.isAlways) {
        status.activity = .stalled
      } else if !logs.isEmpty,
        logs.allSatisfy({ $0.hasFinished || (pipeline.isAlways && !$0.isConnected) })
      {
        status.activity = .finished
      } else if status.runs > 0 {
        status.activity = .running
      }
      return status
    }
  }

  func setStalled(_ isStalled: Bool) {
    totals.stalled.add(isStalled ? 1 : -1)
    health.withLock { $0.isStalled = isStalled }
  }

  func setStallElsewhere(_ error: StreamError?) { health.withLock { $0.stallElsewhere = error } }

  /// The error on which its run on this server is stalled.
  var stall: StreamError? { health.withLock { $0.isStalled ? $0.lastError : nil } }

  func runDidFinish(in subject: Name, of instance: PipelineInstance) {
    state.withLock { state in
      guard state.logs[instance.logKey]?.subject == subject else { return }
      state.logs[instance.logKey]?.hasFinished = true
      if instance.pipeline.isStanding { state.standingLog?.isConnected = false }
    }
  }

  /// Returns whether it did, and so nobody will join that log any more.
  func removeLog(_ subject: Name, of instance: PipelineInstance, ifUnreadSince instant: Instant)
    -> Bool
  {
    state.withLock { state in
      guard let log = state.logs[instance.logKey], log.subject == subject,
        let since = log.unreadSince, since <= instant
      else { return false }
      state.logs[instance.logKey] = nil
      return true
    }
  }

  func count(warning: StreamError, suppressed: Int = 0) {
    guard warning.code != "breakpoint" else { return }
    let isSkip = !["completed", "loop"].contains(warning.code)
    if isSkip { totals.skipped.add(1 + suppressed) }
    health.withLock { health in
      if isSkip { health.skipped += 1 + suppressed }
      health.lastError = warning
    }
  }

  func count(failure: StreamError) {
    totals.failures.add(1)
    health.withLock { $0.lastError = failure }
  }
}
