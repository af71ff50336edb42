package import Core
import Subjects

/// Opens one loop's subscriptions, and reaches any subscription by its id. It belongs to that loop.
package final class SubscriptionManager {
  package typealias StatusCompletion = (Subscription.Status?) -> Void

  let loop: Loop
  let feeds: FeedFactory
  let presence: PresenceTracker
  /// The values that this loop's subscriptions have been sent.
  private(set) var delivered = 0
  /// Only for those of its subscriptions that have had a warning.
  private var warningLimiters: [SubscriptionID: WarningLimiter] = [:]
  private let context: LoopContext

  init(in context: LoopContext) {
    self.context = context
    loop = context.loop
    feeds = FeedFactory(in: context)
    presence = PresenceTracker(in: context)
  }

  private var registry: Locked<SubscriptionRegistry> { context.broker.subscriptions }

  /// By its return, the subscription has its place in every subject that it reads.
  package func subscribe(_ request: SubscriptionRequest) throws(BrokerError) -> Subscription {
    let subscription = try Subscription(request, manager: self)
    registry.withLock { $0.insert(subscription, of: request.user) }
    presence.track(subscription)
    return subscription
  }

  /// Throws what `subscribe` would for a mistake in the request, and changes nothing.
  package func check(_ request: SubscriptionRequest) throws(BrokerError) {
    _ = try feeds.pipelineCalls(of: request)
  }

  /// Carries out an order on whichever server has the subscription. The status is `nil` if none has.
  package func carryOut(
    _ order: Subscription.Order, for id: SubscriptionID, then completion: @escaping StatusCompletion
  ) {
    carryOutHere(order, for: id) { [self] status in
      guard status == nil else { return completion(status) }
      context.broker.topology.forward(order, for: id, from: loop, then: completion)
    }
  }

  /// Like `carryOut`, on this server only.
  package func carryOutHere(
    _ order: Subscription.Order, for id: SubscriptionID, then completion: @escaping StatusCompletion
  ) {
    visit([id], { $0.carryOut(order) }, then: { completion($0.first) })
  }

  /// Of those that still exist, in the order given.
  package func details(
    of ids: [SubscriptionID], then completion: @escaping ([Subscription.Detail]) -> Void
  ) {
    visit(ids) { [registry] subscription in
      var detail = subscription.detail
      detail.user = registry.withLock { $0.user(of: subscription.id) }
      return detail
    } then: {
      completion($0)
    }
  }

  /// How many subscriptions there are, on all loops.
  package var count: Int { registry.withLock { $0.count } }

  package func count(of user: UserID) -> Int { registry.withLock { $0.count(of: user) } }

  package func user(of id: SubscriptionID) -> UserID? { registry.withLock { $0.user(of: id) } }

  /// The first `limit` ids after this one, in order, of one user or of all. Each comes with the name of
  /// its subject or pipeline, if it reads just one.
  package func streams(of user: UserID? = nil, after id: SubscriptionID?, limit: Int)
    -> [(id: SubscriptionID, name: Name?)]
  {
    registry.withLock { $0.streams(of: user, after: id, limit: limit) }
  }

  /// All ids, or with `matches` those of one subject or pipeline whose name it accepts. It holds the
  /// lock for all of them, so a server does not ask.
  package func ids(reading matches: ((Name) -> Bool)?) -> [SubscriptionID] {
    let all = streams(after: nil, limit: .max)
    guard let matches else { return all.map(\.id) }
    return all.filter { $0.name.map(matches) == true }.map(\.id)
  }

  package func contains(_ id: SubscriptionID) -> Bool { registry.withLock { $0[id] != nil } }

  func refreshViews() { context.subjects.views.refresh() }

  func countDelivered(_ count: Int) { delivered += count }

  /// As `WarningLimiter.admit`, for one subscription.
  func admitWarning(for id: SubscriptionID, after dropped: Int) -> Int? {
    warningLimiters[id, default: WarningLimiter(at: loop.now)]
      .admit(after: dropped, at: loop.now, limits: context.limits)
  }

  func didClose(_ subscription: Subscription) {
    warningLimiters[subscription.id] = nil
    presence.subscriptionDidClose(subscription.id)
    registry.withLock { $0.remove(subscription) }
  }

  /// Acts on subscriptions on their own loops.
  private func visit<Answer: Sendable>(
    _ ids: [SubscriptionID], _ action: @escaping @Sendable (Subscription) -> Answer,
    then completion: @escaping ([Answer]) -> Void
  ) {
    let targets = registry.withLock { all in ids.compactMap { all[$0] } }
    loop.ask(targets) {
      $0.isOpen ? action($0) : nil
    } then: {
      completion($0.compactMap { $0 })
    }
  }
}
