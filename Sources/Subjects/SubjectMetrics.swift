package import Core
import Log

/// What all subjects have done and hold.
package struct SubjectMetrics: Sendable {
  package internal(set) var subjects = 0
  package internal(set) var keys = 0
  /// To subjects, and so not counting what shared pipelines write to their logs.
  package internal(set) var published = 0
  package internal(set) var publishedBytes = 0
  package internal(set) var commitTimes = Histogram()
  package internal(set) var failedCommits = 0
  package internal(set) var memoryBytes = 0
  package internal(set) var diskBytes = 0
  /// What is kept beyond retention for durable readers.
  package internal(set) var heldBytes = 0
}

extension SubjectPort {
  package var metrics: SubjectMetrics {
    let diskBytes = hub.store.diskUsage
    return hub.withTable { table in
      var metrics = table.metrics
      metrics.diskBytes = diskBytes
      metrics.heldBytes = table.holds.bytesBeyondRetention
      (metrics.subjects, metrics.keys) = (table.subjects.count, table.keys.count)
      metrics.memoryBytes = table.memory
      return metrics
    }
  }

  /// How many values this loop's readers have yet to take: all of them, and the one with the most.
  package var lag: (total: Int, most: Int) {
    refresh()
    return views.lazy.flatMap(\.lags).reduce((0, 0)) { ($0.0.saturatingAdding($1), max($0.1, $1)) }
  }

  /// For those of these subjects that this loop reads, the most that one reader has yet to take.
  package func lags(of names: Set<Name>) -> [Name: Int] {
    refresh()
    let wanted = views.lazy.filter { names.contains($0.subject.name) && !$0.snapshot.isDeleted }
    return Dictionary(wanted.map { ($0.subject.name, $0.lags.max() ?? 0) }, uniquingKeysWith: max)
  }
}
