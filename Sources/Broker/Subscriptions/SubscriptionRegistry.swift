import Core

/// Every open subscription, on whichever loop. Only their constants are read here.
struct SubscriptionRegistry: @unchecked Sendable {
  private var entries = SortedSet<Subscription>()
  /// These two have only the subscriptions with a user, so that the others take no room for one.
  private var users: [SubscriptionID: UserID] = [:]
  private var entriesByUser: [UserID: SortedSet<Subscription>] = [:]

  var count: Int { entries.count }

  func count(of user: UserID) -> Int { entriesByUser[user]?.count ?? 0 }

  subscript(id: SubscriptionID) -> LoopBound<Subscription>? {
    entries[id].map { LoopBound($0, on: $0.manager.loop) }
  }

  func user(of id: SubscriptionID) -> UserID? { users[id] }

  /// Those of one user, if one is given.
  func streams(of user: UserID? = nil, after id: SubscriptionID?, limit: Int)
    -> [(id: SubscriptionID, name: Name?)]
  {
    let listed = user.map { entriesByUser[$0] ?? SortedSet() } ?? entries
    return listed.elements(after: id, limit: limit).map { ($0.id, $0.stream) }
  }

  mutating func insert(_ subscription: Subscription, of user: UserID?) {
    entries.insert(subscription)
    guard let user else { return }
    users[subscription.id] = user
    entriesByUser[user, default: SortedSet()].insert(subscription)
  }

  mutating func remove(_ subscription: Subscription) {
    entries.remove(subscription.id)
    guard !users.isEmpty, let user = users.removeValue(forKey: subscription.id) else { return }
    entriesByUser[user]?.remove(subscription.id)
    if count(of: user) == 0 { entriesByUser[user] = nil }
  }
}

extension Subscription: SortedSetElement {
  package var sortKey: SubscriptionID { id }
}
