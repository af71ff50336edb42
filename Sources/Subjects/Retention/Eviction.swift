import Core
import Log

/// Holds all logs together to `--max-memory`. Records that the store has only leave memory. Those
/// that it does not have are shed, unless a reader keeps them.
package final class Eviction {
  /// How many subjects it looks at at a time. It stops once it is within the limit.
  private static let batchSize = 1024

  private let limit: Int
  private let retention: RetentionEnforcer

  init(limit: Int, retention: RetentionEnforcer) {
    self.limit = limit
    self.retention = retention
  }

  /// Lowers the logs' limit by what others hold, though never below a quarter. The limit moves in
  /// steps, since each change may mean an eviction.
  func makeRoom(forOthers size: Int) {
    let step = max(1, limit / 32)
    retention.memory.setLimit(limit - min(size, limit / 4 * 3) / step * step)
    enforceLimit()
  }

  /// Tries again at once, since more of what is in memory may leave it now.
  package func recordsWereStored() {
    retention.memory.resetThreshold()
    enforceLimit()
  }

  package func enforceLimit() {
    guard retention.memory.needsEviction else { return }

    // The first batch counts logs that cannot shrink too, so that small logs lose no values on their
    // account. After that, values are shed only if there were too many logs for one batch.
    let mayShed = shrinkLargest { _ in true }
    var usedBefore = Int.max
    while retention.memory.isOverLimit, retention.memory.used < usedBefore {
      usedBefore = retention.memory.used
      shrinkLargest { subject in
        (mayShed || retention.isArchived(subject))
          && firstOffsetToKeep(in: subject) > subject.log.residentStart
      }
    }
    retention.memory.didEvict()
  }

  /// Returns whether there are more subjects that pass the test than it has looked at.
  @discardableResult
  private func shrinkLargest(where isWanted: (Subject) -> Bool) -> Bool {
    let (largest, floor) = retention.sizes.largest(Self.batchSize) { !$0.isDeleted && isWanted($0) }
    let plan = ShrinkPlan(among: largest, by: \.log.memory, toFree: retention.memory.excess)
    for subject in plan.subjects {
      let offset = subject.log.offset(keepingMemory: max(plan.size, floor))
      if retention.isArchived(subject) || offset <= subject.storage.storedEnd {
        retention.evict(subject, before: offset)
      } else {
        retention.shed(subject, before: min(offset, retention.keptFrom(in: subject) ?? offset))
      }
    }
    return floor > 0
  }

  /// What has to stay in memory because the store lacks it, or a reader keeps it.
  private func firstOffsetToKeep(in subject: Subject) -> Int {
    let stored = subject.storage.storedEnd
    return retention.isArchived(subject)
      ? stored : max(stored, retention.keptFrom(in: subject) ?? .max)
  }
}

/// Frees room by cutting the largest logs down to one size, so that small ones lose nothing.
package struct ShrinkPlan {
  /// The subjects that have to shrink.
  package let subjects: [Subject]
  /// The size that each shrinks to.
  package private(set) var size = 0

  package init(among all: some Sequence<Subject>, by measure: (Subject) -> Int, toFree bytes: Int) {
    let sorted = all.map { (subject: $0, size: measure($0)) }.filter { $0.size > 0 }
      .sorted { ($0.size, $0.subject.incarnation) > ($1.size, $1.subject.incarnation) }
    var excess = bytes
    var count = 0
    while count < sorted.count, excess > 0 {
      // The first `count` are all of this size now. Lower them together, as far as the next one.
      let level = sorted[count].size
      count += 1
      let next = count < sorted.count ? sorted[count].size : 0
      size = max(next, level - (excess + count - 1) / count)
      excess -= (level - size) * count
    }
    subjects = sorted.prefix(count).map(\.subject)
  }
}
