package import Core
import Operators
import Subjects

/// How a pipeline's values get to its subscribers.
package struct PipelineStats: Sendable {
  /// Both count from the start of the process, over all subscribers that it has had.
  package internal(set) var delivered = 0
  package internal(set) var missed = 0
  /// The most values that wait for one subscriber, if any subscriber reads a log.
  package internal(set) var lag: Int?
  /// How many values the runs of a shared pipeline have written to their logs.
  package internal(set) var emitted: Int?

  mutating func add(_ other: Self) {
    delivered = delivered.saturatingAdding(other.delivered)
    missed = missed.saturatingAdding(other.missed)
    lag = other.lag.map { max($0, lag ?? 0) } ?? lag
  }
}

extension BrokerPort {
  /// For each of these that has readers, the most values that one has yet to take.
  package func lags(ofSubjects names: Set<Name>, then completion: @escaping ([Name: Int]) -> Void) {
    ask(broker.ports.withLock { $0 }) {
      $0.subjects.lags(of: names)
    } then: {
      completion($0.reduce([:]) { $0.merging($1, uniquingKeysWith: max) })
    }
  }

  /// In the order given.
  package func flows(
    ofPipelines names: [Name], then completion: @escaping ([PipelineStats]) -> Void
  ) {
    // Taken first, so that a subscriber who leaves meanwhile is not counted twice.
    var flows = names.map(flowOfLogsAndPastSubscribers)
    ask(broker.ports.withLock { $0 }) { port in
      port.subjects.refresh()
      return names.map { name in
        (port.pipelineFeeds[name] ?? []).reduce(into: PipelineStats()) { $0.add($1.flow) }
      }
    } then: { loops in
      for loop in loops { for index in flows.indices { flows[index].add(loop[index]) } }
      completion(flows)
    }
  }

  private func flowOfLogsAndPastSubscribers(of name: Name) -> PipelineStats {
    broker.pipeline(named: name)?.state.withLock { state in
      var flow = state.pastStats
      guard state.pipeline?.sharing != nil else { return flow }
      flow.emitted = state.logs.values.reduce(0) {
        $0 + (subjects.status(of: $1.subject)?.published ?? 0)
      }
      return flow
    } ?? PipelineStats()
  }
}
