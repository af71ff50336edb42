import Core
import Log

/// Holds all logs together to `--max-memory`. Records that the store has only leave memory. Those
/// that it does not have are shed, unless a reader keeps them.
package final class Eviction {
  /// Whether memory has ever been short, so that values may be gone which retention would keep.
  package private(set) var hasRun = false
  private let limit: Int
  private let catalog: SubjectCatalog
  private let retention: RetentionEnforcer
  private let delegate: any SubjectTableDelegate

  init(
    limit: Int, catalog: SubjectCatalog, retention: RetentionEnforcer,
    delegate: any SubjectTableDelegate
  ) {
    self.limit = limit
    self.catalog = catalog
    self.retention = retention
    self.delegate = delegate
  }

  /// Lowers the logs' limit by what others hold, though never below a quarter. The limit moves in
  /// steps, since each change may mean an eviction.
  func makeRoom(forOthers size: Int) {
    let step = max(1, limit / 32)
    retention.memory.setLimit(limit - min(size, limit / 4 * 3) / step * step)
    enforceLimit()
  }

  package func enforceLimit() {
    guard retention.memory.needsEviction else { return }
    hasRun = true
    let plan = ShrinkPlan(
      among: catalog.subjects, by: \.log.memory, toFree: retention.memory.excess)
    for subject in plan.subjects {
      let offset = subject.log.offset(keepingMemory: plan.size)
      let isArchived = delegate.archivesDurableRecords && subject.settings.isDurable
      if isArchived || offset <= subject.storage.storedEnd {
        retention.evict(subject, before: offset)
      } else {
        retention.shed(subject, before: min(offset, retention.keptFrom(in: subject) ?? offset))
      }
    }
    retention.memory.didEvict()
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
