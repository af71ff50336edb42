import Core
package import Subjects

/// What the broker has done and holds, over all loops.
package struct BrokerMetrics {
  package let subjects: SubjectMetrics
  package let pipelines: Int
  package let runs: Int
  package let runBytes: Int
  package let subscriptions: Int
  package let skipped: Int
  package let failedRuns: Int
  package let stalledRuns: Int
  package let delivered: Int
  package let missed: Int
  package let lag: (total: Int, most: Int)
}

extension BrokerPort {
  package func metrics(then completion: @escaping (BrokerMetrics) -> Void) {
    ask(broker.ports.withLock { $0 }) {
      (delivered: $0.delivered, missed: $0.subjects.missed, lag: $0.subjects.lag)
    } then: { [broker, subjects] loops in
      func sum(_ numbers: [Int]) -> Int { numbers.reduce(0) { $0.saturatingAdding($1) } }
      completion(
        BrokerMetrics(
          subjects: subjects.metrics, pipelines: broker.pipelines.withLock { $0.count },
          runs: broker.runCount.withLock { $0 }, runBytes: broker.subjects.runMemory.value,
          subscriptions: broker.subscriptions.withLock { $0.count }, skipped: broker.skipped.value,
          failedRuns: broker.failedRuns.value, stalledRuns: broker.stalledRuns.value,
          delivered: sum(loops.map(\.delivered)),
          missed: sum(loops.map(\.missed)),
          lag: (sum(loops.map(\.lag.total)), loops.map(\.lag.most).max() ?? 0)))
    }
  }
}
