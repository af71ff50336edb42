/// One request's memory from a `MemoryPool`. It belongs to one loop.
///
/// The holder reserves memory before it takes it, and says how much it really holds. While the
/// holder depends on a client, it sets `onStall`, so that the client cannot keep the memory from
/// others by being slow.
package final class MemoryLease {
  /// How long a holder may be behind, and others may wait, before the holder has to give way.
  private static let grace = Interval.seconds(1)
  /// A long line of slow holders would each use up their grace in turn, so it is shorter once others
  /// have waited for `longShortage`.
  private static let shortGrace = Interval.milliseconds(250)
  private static let longShortage = Interval.seconds(2)
  /// The time that a holder gains with each byte. It is a pace of about 1 MB a second.
  private static let nanosecondsPerByte = 1000
  private static let checkInterval = Interval.milliseconds(100)

  /// Called once if the holder makes too little progress while others wait for its memory. It should
  /// then give up its work and call `release`. The time that it waits in `reserve` does not count.
  package var onStall: (() -> Void)? {
    didSet { restartStallCheck() }
  }

  private let pool: MemoryPool
  private let loop: Loop
  private let charge: MemoryCharge
  private var reservation = MemoryPool.Reservation()
  private var reserved = 0
  /// Set while it waits for the pool.
  private var continuation: (() -> Void)?
  /// The time up to which the holder has kept the pace. It is never in the future.
  private var keptPaceUntil: Instant
  private var stallTimer: Timer?

  package init(from pool: MemoryPool, on loop: Loop) {
    self.pool = pool
    self.loop = loop
    charge = MemoryCharge(to: pool.gauge)
    keptPaceUntil = loop.now
  }

  deinit { if reserved > 0 { pool.shrink(reservation, to: 0) } }

  package var isWaiting: Bool { continuation != nil }

  /// Calls `continuation` when `size` bytes in all are reserved, which may be at once. It must not be
  /// called again before that.
  package func reserve(_ size: Int, then continuation: @escaping () -> Void) {
    guard size > reserved else { return continuation() }
    let lease = LoopBound(self, on: loop)
    let isGranted = pool.grow(reservation, to: size, at: loop.now) { [reservation] in
      lease.send { $0.didGrant(reservation) }
    }
    let wasEmpty = reserved == 0
    reserved = size
    if !isGranted { self.continuation = continuation }
    if wasEmpty || !isGranted { restartStallCheck() }
    if isGranted { continuation() }
  }

  /// Counts this many bytes in all in the memory account.
  package func hold(_ size: Int) { charge.size = size }

  /// Holds this many bytes, and gives back whatever is reserved beyond them.
  package func shrink(to size: Int) {
    hold(size)
    guard size < reserved else { return }
    reserved = size
    pool.shrink(reservation, to: size)
  }

  /// Puts off the time at which the holder counts as stalled.
  package func didProgress(by byteCount: Int) {
    let now = loop.now
    let gain = Interval(nanoseconds: byteCount * Self.nanosecondsPerByte)
    // A holder that was slow while nobody waited need not make up for all of that.
    let earliest = now + Interval(nanoseconds: -Self.grace.nanoseconds)
    keptPaceUntil = min(max(keptPaceUntil, earliest) + gain, now)
  }

  /// Gives everything back, and ends any wait. A later `reserve` begins at the end of the line.
  package func release() {
    continuation = nil
    onStall = nil
    if reserved > 0 {
      shrink(to: 0)
      reservation = MemoryPool.Reservation()
    }
    hold(0)
  }

  private func didGrant(_ granted: MemoryPool.Reservation) {
    guard granted === reservation, let continuation = continuation.take() else { return }
    restartStallCheck()
    continuation()
  }

  private func restartStallCheck() {
    stallTimer.take()?.cancel()
    guard onStall != nil, reserved > 0, !isWaiting else { return }
    keptPaceUntil = loop.now
    scheduleStallCheck()
  }

  private func scheduleStallCheck() {
    let due = loop.now + Self.checkInterval
    stallTimer = Timer(on: loop) { [self] in checkForStall(dueAt: due) }
    stallTimer?.set(at: due)
  }

  private func checkForStall(dueAt due: Instant) {
    let now = loop.now
    // While the loop was busy, the holder could make no progress.
    keptPaceUntil = min(keptPaceUntil + (now - due), now)
    guard isStalled(at: now) else { return scheduleStallCheck() }
    onStall.take()?()
  }

  private func isStalled(at now: Instant) -> Bool {
    let lag = now - keptPaceUntil
    guard lag >= Self.shortGrace, let start = pool.startOfShortage(causedBy: reservation) else {
      return false
    }
    return now - start >= (lag >= Self.grace ? Self.grace : Self.longShortage)
  }
}
