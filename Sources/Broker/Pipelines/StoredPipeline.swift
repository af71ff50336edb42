package import Core
package import JSON
import Operators
package import Streams

/// A pipeline as `GET` describes it.
package struct PipelineStatus: Sendable {
  package let name: Name
  package var definition: JSON
  package var subscribers = 0
  package var runs = 0
  /// Values that an operator skipped, over all runs.
  package var skipped = 0
  package var lastError: StreamError?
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
    var status: PipelineStatus
    /// Of the subscribers that have left.
    var pastFlow = Flow()
    /// The logs of the current definition, if it is shared.
    var logs: [Arguments: SharedLog] = [:]
  }

  let name: Name
  let state: Locked<State>

  private let totals: (skipped: Gauge, failures: Gauge)

  init(named name: Name, in broker: Broker) {
    self.name = name
    totals = (broker.skipped, broker.failedRuns)
    state = Locked(State(status: PipelineStatus(name: name, definition: .null)))
  }

  var pipeline: Pipeline? { state.withLock { $0.pipeline } }

  var current: (pipeline: Pipeline, generation: Int)? {
    state.withLock { state in state.pipeline.map { ($0, state.generation) } }
  }

  var status: PipelineStatus? {
    state.withLock { state in
      guard let pipeline = state.pipeline else { return nil }
      var status = state.status
      status.runs =
        pipeline.sharing == nil ? status.subscribers : state.logs.values.count(where: \.isConnected)
      return status
    }
  }

  func count(warning: StreamError, suppressed: Int = 0) {
    guard warning.code != "breakpoint" else { return }
    let isSkip = !["completed", "loop"].contains(warning.code)
    if isSkip { totals.skipped.add(1 + suppressed) }
    state.withLock { state in
      if isSkip { state.status.skipped += 1 + suppressed }
      state.status.lastError = warning
    }
  }

  func count(failure: StreamError) {
    totals.failures.add(1)
    state.withLock { $0.status.lastError = failure }
  }
}
