package import Core

/// A clock that moves only when told to. Its date starts at the epoch.
package final class VirtualClock: Clock {
  private let instant = Locked(Instant(nanoseconds: 0))

  package init() {}

  package var now: Instant { instant.withLock { $0 } }
  package var date: Timestamp { Timestamp(microseconds: now.nanoseconds / 1000) }

  package func makeLoop() -> Loop { Loop(clock: self, mailbox: Mailbox()) }

  /// Moves to `end`, stopping at each timer on the way until the loops have nothing left to do.
  package func advance(to end: Instant, running loops: [Loop]) {
    settle(loops)
    while let next = loops.compactMap(\.nextDeadline).min(), next <= end {
      instant.withLock { $0 = max($0, next) }
      _ = loops.contains { $0.fireTimer(dueBy: next) }
      settle(loops)
    }
    instant.withLock { $0 = max($0, end) }
  }

  package func advance(by interval: Interval, running loops: [Loop]) {
    advance(to: now + interval, running: loops)
  }

  /// Runs mail and jobs, but no timers, until there are none.
  package func settle(_ loops: [Loop]) {
    while let loop = loops.first(where: { $0.hasJobs || !$0.mailbox.fallAsleep() }) {
      loop.mailbox.deliver()
      loop.runJobs()
    }
  }
}
