package import Core
package import Log
package import Users

/// Whether a broker stands alone or among others, and what follows from that above the subjects.
///
/// Any loop may call it. Each completion comes back on the caller's loop.
package protocol Topology: Sendable {
  var isCluster: Bool { get }

  /// Whether this server has ever been up to date, and so has something to serve.
  var hasJoined: Bool { get }

  /// Whether no other server can have taken over what this one runs.
  var holdsItsLeases: Bool { get }

  /// Those that this server has heard of.
  var revocations: RevocationList { get }

  func registrar(on port: BrokerPort) -> any Registrar

  /// Completes once this server has all that any other had acknowledged by the call, or cannot tell.
  func catchUp(on port: BrokerPort, then completion: @escaping (StoreError?) -> Void)

  /// Whether a reader of a `block` subject has come, of which the other servers cannot know yet.
  var hasUnannouncedReaders: Bool { get }

  /// Completes once the others can know of every such reader, or cannot be told.
  func announceReaders(on port: BrokerPort, then completion: @escaping () -> Void)

  /// How many values an `always` run on another server has yet to commit.
  func lag(ofRunElsewhere pipeline: Name) -> Int?

  /// Passes on an order for a subscription that this server does not have. The status is `nil` if no
  /// other has it either.
  func forward(
    _ order: Subscription.Order, for id: SubscriptionID, from loop: Loop,
    then completion: @escaping (Subscription.Status?) -> Void)

  /// Passes on a request for a group that another server has.
  func forward(
    _ request: GroupRequest, toGroup name: Name, from loop: Loop,
    then completion: @escaping (GroupReply) -> Void)

  /// Hands this server's work to the others, before it stops.
  func leave(from loop: Loop, then completion: @escaping () -> Void)
}

/// The topology of a server that has no peers.
package struct SingleServer: Topology {
  package let isCluster = false
  package let hasJoined = true
  package let holdsItsLeases = true
  package let hasUnannouncedReaders = false
  package let revocations = RevocationList()

  package init() {}

  package func registrar(on port: BrokerPort) -> any Registrar { LocalRegistrar(port: port) }

  package func catchUp(on port: BrokerPort, then completion: @escaping (StoreError?) -> Void) {
    completion(nil)
  }

  package func announceReaders(on port: BrokerPort, then completion: @escaping () -> Void) {
    completion()
  }

  package func lag(ofRunElsewhere pipeline: Name) -> Int? { nil }

  package func forward(
    _ order: Subscription.Order, for id: SubscriptionID, from loop: Loop,
    then completion: @escaping (Subscription.Status?) -> Void
  ) {
    completion(nil)
  }

  package func forward(
    _ request: GroupRequest, toGroup name: Name, from loop: Loop,
    then completion: @escaping (GroupReply) -> Void
  ) {
    completion(.refusal(.unknownGroup))
  }

  package func leave(from loop: Loop, then completion: @escaping () -> Void) { completion() }
}
