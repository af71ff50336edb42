import Access
import Broker
import Core
import Users

/// What a subscription or an upload holds while it is open: one of its client's streams, and a watch on
/// its token. Its holder must release it.
///
/// Every subscriber holds one, so it is the size of a pointer, and allocates only for a token.
enum StreamPermit {
  case unlimited
  case counted(Client)
  indirect case watched(Client?, expiry: Timer?, revocation: RevocationWatchers.Watch?)

  init(for grant: Grant, on port: BrokerPort) throws {
    // The request may have waited since its token was checked.
    if let problem = grant.tokenProblem(on: port) { throw problem }
    guard let client = grant.client else {
      self = .unlimited
      return
    }
    try port.broker.clients.openStream(for: client)
    self = .counted(client)
  }

  /// Has `end` called when the token expires or is revoked.
  mutating func watch(_ grant: Grant, on port: BrokerPort, end: @escaping (Problem) -> Void) {
    self = .watched(
      grant.client, expiry: grant.onExpiry(on: port.loop) { end(.expiredToken) },
      revocation: grant.onRevocation(on: port) { end(.revokedToken) })
  }

  /// Hands the permit on, and leaves one that holds nothing.
  mutating func take() -> Self {
    defer { self = .unlimited }
    return self
  }

  mutating func release() {
    switch take() {
    case .unlimited: break
    case .counted(let client): client.closeStream()
    case .watched(let client, let expiry, _):
      client?.closeStream()
      expiry?.cancel()
    }
  }
}
