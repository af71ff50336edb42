import Core

/// Every open subscription, on whichever loop. Only their constants are read here.
struct SubscriptionRegistry: @unchecked Sendable {
  /// By 64 of the id's random bits, which is enough to tell them apart, and halves the table.
  private var subscriptions: [UInt64: Subscription] = [:]

  var count: Int { subscriptions.count }

  subscript(id: SubscriptionID) -> LoopBound<Subscription>? {
    guard let subscription = subscriptions[id.high], subscription.id == id else { return nil }
    return LoopBound(subscription, on: subscription.port.loop)
  }

  /// A pattern selects those of a single subject or pipeline that it matches.
  func ids(matching pattern: NamePattern?) -> [SubscriptionID] {
    subscriptions.values.lazy
      .filter { subscription in pattern.map { subscription.stream.map($0.matches) ?? false } ?? true
      }
      .map(\.id)
  }

  mutating func insert(_ subscription: Subscription) {
    subscriptions[subscription.id.high] = subscription
  }

  mutating func remove(_ id: SubscriptionID) { subscriptions[id.high] = nil }
}
