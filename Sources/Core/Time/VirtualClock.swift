/// A clock that moves only when told to, for simulations and tests. Its date starts at 1970.
package final class VirtualClock: Clock {
  private let instant = Locked(Instant(nanoseconds: 0))
  private let dateError = Locked(Interval.zero)

  package init() {}

  package var now: Instant { instant.withLock { $0 } }

  package var date: Timestamp {
    Timestamp(microseconds: now.nanoseconds / 1000) + dateError.withLock { $0 }
  }

  /// Moves the clock forward, and ignores an earlier instant. It fires no timers.
  package func move(to later: Instant) { instant.withLock { $0 = max($0, later) } }

  /// Moves the date alone, in either direction, as setting a system's clock does.
  package func shiftDate(by interval: Interval) { dateError.withLock { $0 = $0 + interval } }

  package func makeLoop() -> Loop { Loop(clock: self, mailbox: Mailbox()) }
}
