import Core
import Signals

/// Who is present at one subject, on any server, and who watches that. It is behind `Presence`'s lock.
///
/// Joins and leaves are numbered in one order. The members are kept in the order of their joins, so a
/// watcher is a cursor into them, and holds only the leaves of users that it has been told of. A join
/// and a leave that are both untold therefore leave no trace.
final class Room {
  /// What one watcher has been told.
  final class Watcher: Hashable {
    let wake: @Sendable () -> Void
    /// It has been told of every member who joined up to this number.
    fileprivate var cursor = 0
    /// The users whom it takes to be present, and who have left since.
    fileprivate var leaves = Deque<(user: UserID, number: Int)>()
    /// Members beyond the cursor who came back before it was told that they had left.
    fileprivate var returned: Set<UserID> = []
    /// Whether it has been told everything, and has to be woken for more.
    fileprivate var isWaiting = false
    fileprivate let charge: MemoryCharge

    fileprivate init(memory: Gauge, wake: @escaping @Sendable () -> Void) {
      self.wake = wake
      charge = MemoryCharge(to: memory)
    }

    fileprivate func updateCharge() {
      charge.size = (leaves.count + returned.count) * Room.footprintOfUntoldLeave
    }

    static func == (lhs: Watcher, rhs: Watcher) -> Bool { lhs === rhs }
    func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
  }

  private struct Member: SortedSetElement {
    let user: UserID
    let number: Int
    /// On how many servers the user is present.
    var servers = 1

    var sortKey: UserID { user }
  }

  private struct Join: SortedSetElement {
    let user: UserID
    let number: Int

    var sortKey: Int { number }
  }

  /// About what a member takes here and in its server's tables, beside the bytes of its `sub`.
  private static let footprintOfMember = 256
  private static let footprintOfUntoldLeave = 64

  /// How many subscriptions have no user.
  var anonymous = 0
  private var members = SortedSet<Member>()
  private var joins = SortedSet<Join>()
  private var lastNumber = 0
  private var watchers: Set<Watcher> = []
  private let memory: Gauge

  init(memory: Gauge) { self.memory = memory }

  var isUnused: Bool { members.count == 0 && anonymous == 0 && watchers.isEmpty }
  var memberCount: Int { members.count }

  func users(after user: UserID?, limit: Int) -> [UserID] {
    members.elements(after: user, limit: limit).map(\.user)
  }

  // MARK: Members

  /// Notes that one more server has the user. Returns the watchers that are to be woken.
  func add(_ user: UserID) -> [Watcher] {
    if var member = members[user] {
      member.servers += 1
      members.insert(member)
      return []
    }
    lastNumber += 1
    members.insert(Member(user: user, number: lastNumber))
    joins.insert(Join(user: user, number: lastNumber))
    memory.add(Self.footprintOfMember + user.utf8.count)
    return takeWaitingWatchers()
  }

  /// Undoes one `add`.
  func remove(_ user: UserID) -> [Watcher] {
    guard var member = members[user] else { return [] }
    guard member.servers == 1 else {
      member.servers -= 1
      members.insert(member)
      return []
    }
    lastNumber += 1
    members.remove(user)
    joins.remove(member.number)
    memory.add(-Self.footprintOfMember - user.utf8.count)
    for watcher in watchers
    where member.number <= watcher.cursor || watcher.returned.remove(user) != nil {
      watcher.leaves.append((user, lastNumber))
      watcher.updateCharge()
    }
    return takeWaitingWatchers()
  }

  // MARK: Watchers

  /// Adds a watcher that takes the users in `known` to be present already.
  func addWatcher(knowing known: Set<UserID>, wake: @escaping @Sendable () -> Void) -> Watcher {
    let watcher = Watcher(memory: memory, wake: wake)
    for user in known.sorted() { watcher.leaves.append((user, 0)) }
    watchers.insert(watcher)
    return watcher
  }

  func removeWatcher(_ watcher: Watcher) {
    watchers.remove(watcher)
    watcher.charge.size = 0
  }

  var allWatchers: [Watcher] { Array(watchers) }

  /// Takes up to `limit` of the events that a watcher has yet to be told, oldest first.
  func takeEvents(for watcher: Watcher, limit: Int) -> [PresenceEvent] {
    var events: [PresenceEvent] = []
    while events.count < limit, !watcher.isWaiting {
      let join = joins.elements(after: watcher.cursor, limit: 1).first
      if let (user, number) = watcher.leaves.first, number < join?.number ?? .max {
        watcher.leaves.popFirst()
        if members[user] == nil {
          events.append(.leave(user))
        } else {
          watcher.returned.insert(user)
        }
      } else if let join {
        watcher.cursor = join.number
        if watcher.returned.remove(join.user) == nil { events.append(.join(join.user)) }
      } else {
        watcher.isWaiting = true
      }
    }
    watcher.updateCharge()
    return events
  }

  private func takeWaitingWatchers() -> [Watcher] {
    let waiting = Array(watchers.lazy.filter(\.isWaiting))
    for watcher in waiting { watcher.isWaiting = false }
    return waiting
  }
}
