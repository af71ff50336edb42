package import Core

extension BrokerPort {
  package typealias StatusCompletion = (Subscription.Status?) -> Void

  /// By its return, the subscription has its place in every subject that it reads.
  package func subscribe(_ request: SubscriptionRequest) throws(BrokerError) -> Subscription {
    try Subscription(request, port: self)
  }

  /// Throws what `subscribe` would for a mistake in the request, and changes nothing.
  package func check(_ request: SubscriptionRequest) throws(BrokerError) {
    _ = try pipelineCalls(of: request)
  }

  /// On whichever node has the subscription. The status is `nil` if none has.
  package func carryOut(
    _ order: Subscription.Order, for id: SubscriptionID, then completion: @escaping StatusCompletion
  ) {
    carryOutHere(order, for: id) { [self] status in
      status == nil ? askPeers(order, of: id, then: completion) : completion(status)
    }
  }

  func carryOutHere(
    _ order: Subscription.Order, for id: SubscriptionID, then completion: @escaping StatusCompletion
  ) {
    visit([id], { $0.carryOut(order) }, then: { completion($0.first) })
  }

  /// Of those that still exist, in the order given.
  package func details(
    of ids: [SubscriptionID], then completion: @escaping ([Subscription.Detail]) -> Void
  ) {
    visit(ids, \.detail, then: completion)
  }

  /// In no order. A test selects those of a single subject or pipeline that passes it.
  package func subscriptionIDs(reading test: ((Name) -> Bool)?) -> [SubscriptionID] {
    broker.subscriptions.withLock { $0 }.ids(reading: test)
  }

  package func hasSubscription(_ id: SubscriptionID) -> Bool {
    broker.subscriptions.withLock { $0[id] != nil }
  }

  /// Acts on subscriptions on their own loops.
  private func visit<Answer: Sendable>(
    _ ids: [SubscriptionID], _ action: @escaping @Sendable (Subscription) -> Answer,
    then completion: @escaping ([Answer]) -> Void
  ) {
    let targets = broker.subscriptions.withLock { all in ids.compactMap { all[$0] } }
    ask(targets) {
      $0.isOpen ? action($0) : nil
    } then: {
      completion($0.compactMap { $0 })
    }
  }
}
