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
  package let groups: Int
  /// These three are of the groups that this server has.
  package let groupsWaiting: Int
  package let groupsDead: Int
  package let deadBytes: Int
}
