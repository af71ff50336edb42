import Core

/// Every open subscription, on whichever loop. Only their constants are read here.
struct SubscriptionRegistry: @unchecked Sendable {
  /// One word, where a dictionary would take three for each subscription and its id.
  private enum Entry: Hashable {
    case open(Subscription)
    indirect case sought(SubscriptionID)

    var id: SubscriptionID {
      switch self {
      case .open(let subscription): subscription.id
      case .sought(let id): id
      }
    }

    var subscription: Subscription? {
      if case .open(let subscription) = self { subscription } else { nil }
    }

    static func == (lhs: Self, rhs: Self) -> Bool { lhs.id == rhs.id }
    func hash(into hasher: inout Hasher) { hasher.combine(id) }
  }

  private var entries: Set<Entry> = []

  var count: Int { entries.count }

  subscript(id: SubscriptionID) -> LoopBound<Subscription>? {
    let subscription = entries.firstIndex(of: .sought(id)).flatMap { entries[$0].subscription }
    return subscription.map { LoopBound($0, on: $0.manager.loop) }
  }

  func ids(reading test: ((Name) -> Bool)?) -> [SubscriptionID] {
    guard let test else { return entries.map(\.id) }
    return entries.lazy.filter { $0.subscription?.stream.map(test) == true }.map(\.id)
  }

  mutating func insert(_ subscription: Subscription) { entries.insert(.open(subscription)) }

  mutating func remove(_ subscription: Subscription) { entries.remove(.open(subscription)) }
}
