package import Core
package import Signals

/// Who is present at each subject. Nothing of it is stored.
///
/// The subscriptions of this server are reported to it directly, and those of other servers by
/// `PresenceGossip`. Any thread may use it, and its lock is a leaf.
package final class Presence: Sendable {
  /// A part of the list of one subject.
  package struct Page: Sendable {
    package let users: [UserID]
    package let total: Int
    package let anonymous: Int
  }

  /// Follows one subject. It must be closed, and only one thread may use it.
  package struct Watch {
    fileprivate let presence: Presence
    fileprivate let subject: Name
    fileprivate let watcher: Room.Watcher

    /// After fewer than `limit` events, the watch's `wake` is called when there may be more.
    package func takeEvents(limit: Int) -> [PresenceEvent] {
      presence.state.withLock { $0.rooms[subject]?.takeEvents(for: watcher, limit: limit) ?? [] }
    }

    package func close() { presence.change { $0.with(subject) { $0.removeWatcher(watcher) } } }
  }

  private struct State {
    let memory: Gauge
    var local = LocalPresence()
    var rooms: [Name: Room] = [:]
    var memberCount = 0
    /// The changes that have not been sent to other servers. It is `nil` until someone first takes
    /// them, so a single server records none.
    var unreported: [PresenceChange]?
    var toWake: [Room.Watcher] = []

    mutating func with<Result>(_ subject: Name, _ body: (Room) -> Result) -> Result {
      let room = rooms[subject] ?? Room(memory: memory)
      let before = room.memberCount
      defer {
        memberCount += room.memberCount - before
        rooms[subject] = room.isUnused ? nil : room
      }
      return body(room)
    }

    mutating func setPresent(_ isPresent: Bool, _ user: UserID, at subject: Name) {
      let waiting = with(subject) { isPresent ? $0.add(user) : $0.remove(user) }
      toWake += waiting
    }

    mutating func addLocalAnonymous(_ amount: Int, to subject: Name) {
      with(subject) { $0.anonymous += amount }
      let count = local.addAnonymous(amount, to: subject)
      unreported?.append(.anonymous(subject, count: count))
    }

    mutating func endStay(of user: UserID, at subject: Name, ifOverBy now: Instant) {
      guard local.endStay(of: user, at: subject, ifOverBy: now) else { return }
      setPresent(false, user, at: subject)
      unreported?.append(.leave(subject, user))
    }
  }

  /// How long a user stays after their last subscription has closed, so that a reconnect is no event.
  package static let grace = Interval.seconds(5)

  private let state: Locked<State>

  package init(memory: MemoryAccount) { state = Locked(State(memory: memory[.bookkeeping])) }

  // MARK: This server's subscriptions

  package func subscriptionDidOpen(to subject: Name, by user: UserID?) {
    change { state in
      guard let user else { return state.addLocalAnonymous(1, to: subject) }
      guard state.local.addSubscription(of: user, to: subject) else { return }
      state.setPresent(true, user, at: subject)
      state.unreported?.append(.join(subject, user))
    }
  }

  /// If it was the user's last, a timer on `loop` has them leave.
  package func subscriptionDidClose(to subject: Name, by user: UserID?, on loop: Loop) {
    guard let user else { return change { $0.addLocalAnonymous(-1, to: subject) } }
    let end = loop.now + Self.grace
    guard change({ $0.local.removeSubscription(of: user, from: subject, stayingUntil: end) })
    else { return }
    Timer(on: loop) { [self] in change { $0.endStay(of: user, at: subject, ifOverBy: end) } }
      .set(at: end)
  }

  /// Has a user leave at once wherever they have no subscription any more.
  package func endGrace(of user: UserID) {
    change { state in
      for subject in state.local.subjects(of: user) {
        state.endStay(of: user, at: subject, ifOverBy: Instant(nanoseconds: .max))
      }
    }
  }

  // MARK: Reading

  /// The sum of the users of all subjects.
  package var count: Int { state.withLock(\.memberCount) }

  /// The first `limit` users after this one, in order.
  package func page(of subject: Name, after user: UserID?, limit: Int) -> Page {
    state.withLock { state in
      let room = state.rooms[subject]
      return Page(
        users: room?.users(after: user, limit: limit) ?? [], total: room?.memberCount ?? 0,
        anonymous: room?.anonymous ?? 0)
    }
  }

  /// - Parameters:
  ///   - known: The users whom the watcher takes to be present already. It is told the difference.
  ///   - wake: Is called on any thread, and must only send mail.
  package func watch(
    _ subject: Name, knowing known: Set<UserID> = [], wake: @escaping @Sendable () -> Void
  ) -> Watch {
    let watcher = change { $0.with(subject) { $0.addWatcher(knowing: known, wake: wake) } }
    return Watch(presence: self, subject: subject, watcher: watcher)
  }

  package func wakeWatchers(of subject: Name) {
    change { $0.toWake = $0.rooms[subject]?.allWatchers ?? [] }
  }

  // MARK: Other servers

  var hasLocalPresence: Bool { state.withLock { !$0.local.isEmpty } }

  /// What has changed on this server since this or `takeLocalState` was last called.
  func takeLocalChanges() -> [PresenceChange] {
    state.withLock { state in
      defer { state.unreported = [] }
      return state.unreported ?? []
    }
  }

  func takeLocalState() -> [PresenceChange] {
    state.withLock { state in
      state.unreported = []
      return state.local
    }.asChanges
  }

  /// Each other server must report a user as present and as absent in turn.
  func setPresentElsewhere(_ isPresent: Bool, _ user: UserID, at subject: Name) {
    change { $0.setPresent(isPresent, user, at: subject) }
  }

  func addAnonymousElsewhere(_ amount: Int, to subject: Name) {
    change { $0.with(subject) { $0.anonymous += amount } }
  }

  /// Wakes watchers only once the lock has been released.
  private func change<Result>(_ body: (inout State) -> Result) -> Result {
    var toWake: [Room.Watcher] = []
    defer { for watcher in toWake { watcher.wake() } }
    return state.withLock { state in
      defer { swap(&toWake, &state.toWake) }
      return body(&state)
    }
  }
}
