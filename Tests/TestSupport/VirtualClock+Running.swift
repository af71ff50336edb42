package import Core

extension VirtualClock {
  /// Moves to `end`, stopping at each timer on the way until the loops have nothing left to do.
  package func advance(to end: Instant, running loops: [Loop]) {
    settle(loops)
    while let next = loops.compactMap(\.nextDeadline).min(), next <= end {
      move(to: next)
      _ = loops.contains { $0.fireTimer(dueBy: next) }
      settle(loops)
    }
    move(to: end)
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
