package import Core
package import JSON
import Operators
package import Streams

/// A pipeline as `GET` describes it.
package struct PipelineStatus: Sendable {
  package let name: Name
  package var definition: JSON
  /// Each has a run of its own, since every pipeline is cold.
  package var subscribers = 0
  /// Values that an operator skipped, over all runs.
  package var skipped = 0
  package var lastError: StreamError?
}

/// A stored pipeline, from its first `PUT` to its `DELETE`.
final class StoredPipeline: Sendable {
  struct State {
    /// `nil` once deleted.
    var pipeline: Pipeline?
    var status: PipelineStatus
  }

  let name: Name
  let state: Locked<State>

  init(_ pipeline: Pipeline, named name: Name) {
    self.name = name
    let status = PipelineStatus(name: name, definition: pipeline.definition)
    state = Locked(State(pipeline: pipeline, status: status))
  }

  var pipeline: Pipeline? { state.withLock { $0.pipeline } }
}

/// The stored pipelines, and the count of all runs.
final class PipelineRegistry: Sendable {
  private let limits: Limits
  private let stored = Locked<[Name: StoredPipeline]>([:])
  private let runCount = Locked(0)

  init(limits: Limits) { self.limits = limits }

  var names: some Sequence<Name> { stored.withLock { $0 }.keys }

  subscript(name: Name) -> StoredPipeline? { stored.withLock { $0[name] } }

  /// Returns whether the pipeline is new. One that does the same as before stays the same object.
  func define(_ pipeline: Pipeline, as name: Name) throws(BrokerError) -> Bool {
    try stored.withLock { stored throws(BrokerError) in
      guard let existing = stored[name] else {
        guard stored.count < limits.pipelines else { throw .tooManyPipelines }
        stored[name] = StoredPipeline(pipeline, named: name)
        return true
      }
      existing.state.withLock { state in
        state.status.definition = pipeline.definition
        if state.pipeline?.fingerprint != pipeline.fingerprint { state.pipeline = pipeline }
      }
      return false
    }
  }

  func remove(_ name: Name) throws(BrokerError) {
    guard let removed = stored.withLock({ $0.removeValue(forKey: name) }) else {
      throw .unknownPipeline(name)
    }
    removed.state.withLock { $0.pipeline = nil }
  }

  func permitRun() throws(BrokerError) -> RunPermit {
    try runCount.withLock { count throws(BrokerError) in
      guard count < limits.runs else { throw .tooManyRuns }
      count += 1
    }
    return RunPermit(count: runCount)
  }
}

/// One of the limited number of runs, for as long as it is held.
final class RunPermit {
  private let count: Locked<Int>

  fileprivate init(count: Locked<Int>) { self.count = count }

  deinit { count.withLock { $0 -= 1 } }
}
