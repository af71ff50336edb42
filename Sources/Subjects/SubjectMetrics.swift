package import Core

/// What all subjects have done and hold.
package struct SubjectMetrics: Sendable {
  package let subjects: Int
  /// The idempotency keys that are remembered.
  package let keys: Int
  /// The values published to subjects that are not private.
  package let published: Int
  package let publishedBytes: Int
  package let commitTimes: Histogram
  package let failedCommits: Int
  package let memoryBytes: Int
  package let diskBytes: Int
  /// What is kept beyond retention for durable readers.
  package let heldBytes: Int
  /// As in `CommitMetrics`.
  package let backlogBytes: Int
  package let isStoreFull: Bool
}
