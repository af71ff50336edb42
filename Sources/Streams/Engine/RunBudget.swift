import Core

/// How much work a run may do before it yields the loop to other runs and to sockets.
struct RunBudget {
  let meter: Meter
  private let stepsPerTurn: Int
  /// The meter's reading at which the run has to yield.
  private var end: Int
  /// The meter's reading when the outermost subscription in progress began, if there is one.
  private var subscriptionStart: Int?

  init(meter: Meter, stepsPerTurn: Int) {
    self.meter = meter
    self.stepsPerTurn = stepsPerTurn
    end = meter.steps.saturatingAdding(stepsPerTurn)
  }

  var isSpent: Bool { meter.steps >= end }

  mutating func renew() { end = meter.steps.saturatingAdding(stepsPerTurn) }

  mutating func exhaust() { end = meter.steps }

  var isSubscribing: Bool { subscriptionStart != nil }

  /// The work of the subscription in progress. Subscribing cannot yield, so it has its own limit.
  var stepsSubscribing: Int { subscriptionStart.map { meter.steps - $0 } ?? 0 }

  /// Returns `true` for the outermost subscription, which must then call `endSubscription`.
  /// Subscribing to a stage subscribes to its inputs, and their work counts as its own.
  mutating func beginSubscription() -> Bool {
    guard subscriptionStart == nil else { return false }
    subscriptionStart = meter.steps
    return true
  }

  mutating func endSubscription() { subscriptionStart = nil }
}
