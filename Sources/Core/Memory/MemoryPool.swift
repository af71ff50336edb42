/// A limited amount of memory that its users reserve bit by bit, and wait for when it is used up.
///
/// Any thread may use it, each through a `MemoryLease`. Those that wait are served in the order of
/// their first reservation.
///
/// Users that each hold a part of what they need could wait for one another for ever, and one user
/// may need more than the whole limit. So one user at a time may overdraw the pool, and is given
/// all that it asks for. The others together never hold more than the limit.
package final class MemoryPool: Sendable {
  /// What one user has and wants. It is read and changed only under the pool's lock.
  final class Reservation: HeapElement, @unchecked Sendable {
    fileprivate var size = 0
    fileprivate var wanted = 0
    /// Its place in the order of first reservations.
    fileprivate var rank: Int?
    fileprivate var onGrant: (@Sendable () -> Void)?
    var heapIndex: Int?
  }

  private struct State {
    let limit: Int
    var reserved = 0
    /// How many reservations are not empty.
    var holders = 0
    var line = Heap<Int, Reservation>()
    /// Since when the line has not been empty.
    var waitingSince: Instant?
    var overdrawer: Reservation?
    var lastRank = 0

    mutating func resize(_ reservation: Reservation, to size: Int) {
      reserved += size - reservation.size
      holders += size.signum() - reservation.size.signum()
      reservation.size = size
      if reserved <= limit || (size == 0 && reservation === overdrawer) { overdrawer = nil }
    }

    /// Gives a reservation what it wants, if that fits or it may overdraw.
    mutating func grant(_ reservation: Reservation) -> Bool {
      if reserved - reservation.size + reservation.wanted > limit {
        guard overdrawer == nil || overdrawer === reservation else { return false }
        overdrawer = reservation
      }
      resize(reservation, to: reservation.wanted)
      return true
    }

    /// Serves the line as far as possible, and returns the calls to make outside the lock.
    mutating func serveLine() -> [@Sendable () -> Void] {
      var calls: [@Sendable () -> Void] = []
      while let first = line.first?.element, grant(first) {
        line.remove(first)
        if let onGrant = first.onGrant.take() { calls.append(onGrant) }
      }
      if line.count == 0 { waitingSince = nil }
      return calls
    }
  }

  /// Where its users count the memory that they really hold, which may be less than they reserve.
  let gauge: Gauge
  private let state: Locked<State>

  package init(limit: Int, countedIn gauge: Gauge) {
    self.gauge = gauge
    state = Locked(State(limit: limit))
  }

  /// How many users wait.
  package var waiting: Int { state.withLock { $0.line.count } }

  /// Returns `true` if the reservation now has this size. Otherwise `onGrant` is called once it has,
  /// on any thread.
  func grow(
    _ reservation: Reservation, to size: Int, at now: Instant,
    onGrant: @escaping @Sendable () -> Void
  ) -> Bool {
    state.withLock { state in
      state.lastRank += 1
      let rank = reservation.rank ?? state.lastRank
      reservation.rank = rank
      reservation.wanted = size
      let isFirst = state.line.first.map { rank < $0.key } ?? true
      if isFirst || reservation === state.overdrawer, state.grant(reservation) { return true }
      reservation.onGrant = onGrant
      state.line.set(reservation, key: rank)
      state.waitingSince = state.waitingSince ?? now
      return false
    }
  }

  /// Lowers a reservation to this size, and takes it out of the line.
  func shrink(_ reservation: Reservation, to size: Int) {
    let calls = state.withLock { state in
      state.line.remove(reservation)
      reservation.onGrant = nil
      state.resize(reservation, to: min(size, reservation.size))
      return state.serveLine()
    }
    for call in calls { call() }
  }

  /// Since when others have been waiting, if this reservation is among the causes: it overdraws the
  /// pool, or is at least as large as the average.
  func startOfShortage(causedBy reservation: Reservation) -> Instant? {
    state.withLock { state in
      let isLarge = reservation.size * state.holders >= state.reserved
      return isLarge || reservation === state.overdrawer ? state.waitingSince : nil
    }
  }
}
