/// A clock that moves only when told to. Its date starts at the epoch.
package final class VirtualClock: Clock {
  private let instant = Locked(Instant(nanoseconds: 0))

  package init() {}

  package var now: Instant { instant.withLock { $0 } }
  package var date: Timestamp { Timestamp(microseconds: now.nanoseconds / 1000) }

  /// It never goes back.
  package func move(to later: Instant) { instant.withLock { $0 = max($0, later) } }

  package func makeLoop() -> Loop { Loop(clock: self, mailbox: Mailbox()) }
}
