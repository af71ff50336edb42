package import Core
import Operators
import Subjects

/// Gathers figures from all loops, and reports them on one.
package struct Statistics {
  let context: LoopContext

  private var broker: Broker { context.broker }

  package func metrics(then completion: @escaping (BrokerMetrics) -> Void) {
    context.loop.ask(broker.ports) { port in
      let views = port.subjects.views
      let lag = views.lag
      let groups = port.context.groups.map(\.status)
      return (
        delivered: port.subscriptions.delivered, missed: views.missed, lag: lag,
        waiting: groups.reduce(0) { $0.saturatingAdding($1.waiting) },
        dead: groups.reduce(0) { $0 + $1.dead }
      )
    } then: { loops in
      func sum(_ numbers: [Int]) -> Int { numbers.reduce(0) { $0.saturatingAdding($1) } }
      let totals = broker.pipelines.totals
      completion(
        BrokerMetrics(
          subjects: context.subjects.directory.metrics, pipelines: broker.pipelines.count,
          runs: broker.runLimiter.count, runBytes: broker.subjects.memory.runs,
          subscriptions: broker.subscriptions.withLock { $0.count }, skipped: totals.skipped.value,
          failedRuns: totals.failures.value, stalledRuns: totals.stalled.value,
          delivered: sum(loops.map(\.delivered)), missed: sum(loops.map(\.missed)),
          lag: (sum(loops.map(\.lag.total)), loops.map(\.lag.most).max() ?? 0),
          groups: broker.groups.count, groupsWaiting: sum(loops.map(\.waiting)),
          groupsDead: sum(loops.map(\.dead)), deadBytes: broker.groups.deadBytes.value))
    }
  }

  /// For each of these that has readers, the most values that one has yet to take.
  package func lags(ofSubjects names: Set<Name>, then completion: @escaping ([Name: Int]) -> Void) {
    context.loop.ask(broker.ports) {
      $0.subjects.views.lags(of: names)
    } then: {
      completion($0.reduce([:]) { $0.merging($1, uniquingKeysWith: max) })
    }
  }

  /// In the order given.
  package func stats(
    ofPipelines names: [Name], then completion: @escaping ([PipelineStats]) -> Void
  ) {
    // Taken first, so that a subscriber who leaves meanwhile is not counted twice.
    var stats = names.map(statsOfLogsAndPastSubscribers)
    context.loop.ask(broker.ports) { port in
      port.subjects.views.refresh()
      return names.map { name in
        port.subscriptions.feeds.feeds(ofPipeline: name)
          .reduce(into: PipelineStats()) { $0.add($1.stats) }
      }
    } then: { loops in
      for loop in loops { for index in stats.indices { stats[index].add(loop[index]) } }
      completion(stats)
    }
  }

  private func statsOfLogsAndPastSubscribers(of name: Name) -> PipelineStats {
    context.registry[name]?.state.withLock { state in
      var stats = state.pastStats
      guard state.pipeline?.sharing != nil else { return stats }
      stats.emitted = state.logs.values.reduce(0) {
        $0 + (context.subjects.directory.status(of: $1.subject)?.published ?? 0)
      }
      return stats
    } ?? PipelineStats()
  }
}
