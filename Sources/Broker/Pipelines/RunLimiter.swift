import Core

/// Holds the number of runs, over all loops, to `--max-runs`.
package final class RunLimiter: Sendable {
  fileprivate let held = Locked(0)
  private let limits: Limits
  private let memory: MemoryAccount

  init(limits: Limits, memory: MemoryAccount) {
    self.limits = limits
    self.memory = memory
  }

  var count: Int { held.withLock { $0 } }

  /// Refuses if there are too many runs, or if they hold too much memory.
  package func acquire() throws(BrokerError) -> RunPermit {
    try held.withLock { count throws(BrokerError) in
      guard count < limits.runs, memory.runs <= limits.allRunsMemory else { throw .tooManyRuns }
      count += 1
    }
    return RunPermit(of: self)
  }

  /// For a run that was promised before, as a stored one was.
  func acquireBeyondLimit() -> RunPermit {
    held.withLock { $0 += 1 }
    return RunPermit(of: self)
  }
}

/// One of the limited number of runs, for as long as it is held.
package final class RunPermit: Sendable {
  private let limiter: RunLimiter

  fileprivate init(of limiter: RunLimiter) { self.limiter = limiter }

  deinit { limiter.held.withLock { $0 -= 1 } }
}
