import Core

/// Every open subscription, on whichever loop. Only their constants are read here.
struct SubscriptionRegistry: @unchecked Sendable {
  private var entries = SortedSet<Subscription>()

  var count: Int { entries.count }

  subscript(id: SubscriptionID) -> LoopBound<Subscription>? {
    entries[id].map { LoopBound($0, on: $0.manager.loop) }
  }

  func streams(after id: SubscriptionID?, limit: Int) -> [(id: SubscriptionID, name: Name?)] {
    entries.elements(after: id, limit: limit).map { ($0.id, $0.stream) }
  }

  mutating func insert(_ subscription: Subscription) { entries.insert(subscription) }

  mutating func remove(_ subscription: Subscription) { entries.remove(subscription.id) }
}

extension Subscription: SortedSetElement {
  package var sortKey: SubscriptionID { id }
}
