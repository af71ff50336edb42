import Core

/// What all logs take in memory, and what they may take.
package struct MemoryBudget {
  package private(set) var used = 0
  private(set) var limit: Int
  /// The use at which eviction runs. It is above the limit while the logs hold too much that may
  /// not be shed, so that not every write tries again.
  private var threshold: Int

  init(limit: Int) {
    self.limit = limit
    threshold = limit
  }

  var isOverLimit: Bool { used > limit }

  var needsEviction: Bool { used > threshold }

  /// How much eviction has to free. It goes a tenth below the limit, so that it runs seldom.
  var excess: Int { used - (limit - slack) }

  private var slack: Int { limit / 10 }

  mutating func add(_ bytes: Int) {
    used += bytes
    if used < limit { threshold = limit }
  }

  mutating func setLimit(_ newLimit: Int) {
    guard newLimit != limit else { return }
    limit = newLimit
    threshold = newLimit
  }

  mutating func resetThreshold() { threshold = limit }

  mutating func didEvict() { threshold = max(limit, used.saturatingAdding(slack)) }
}
