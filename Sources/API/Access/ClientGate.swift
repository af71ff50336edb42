import Access
import Broker
import Core
import HTTP
import Users

/// Finds out whose a request is, and counts it against that client's rate. It belongs to one loop.
///
/// A request may pass more than once, as after it has waited for keys. It is counted the first time.
final class ClientGate {
  private static let sweepInterval = Interval.seconds(1)
  private static let clientsPerSweep = 2048

  private let policy: AccessPolicy
  private let limitsAdmin: Bool
  private let accessControl: AccessControl
  private let port: BrokerPort
  /// Set while the ledger has clients, some of which may have to be forgotten.
  private var sweepTimer: Timer?

  init(_ policy: AccessPolicy, accessControl: AccessControl, port: BrokerPort) {
    self.policy = policy
    limitsAdmin = policy.limitsAdmin
    self.accessControl = accessControl
    self.port = port
  }

  /// Gives the request what its token grants. One whose token is bad counts against its address.
  func authenticate(_ request: inout Request) throws {
    let grant: Grant
    do {
      grant = try accessControl.authenticate(request)
      if !limitsAdmin, grant.isAdmin {
        request.grant = grant
        return
      }
      if let problem = grant.tokenProblem(on: port) { throw problem }
    } catch {
      try admit(&request, with: .nothing)
      throw error
    }
    try admit(&request, with: grant)
  }

  /// Only counts a request that needs no token, and so is not refused for a bad one.
  func count(_ request: inout Request) throws {
    do {
      try authenticate(&request)
    } catch let limit as ClientLimit {
      throw limit
    } catch {
      // The request has been counted against its address, and its token does not matter here.
    }
    request.grant = Grant(Grant.nothing.rights, client: request.grant.client)
  }

  /// Calls `retry` once the provider's keys have been fetched again, unless the client has gone. Returns
  /// `false` if that would not help against this error.
  func awaitKeys(after error: any Error, for request: Request, then retry: @escaping () -> Void)
    -> Bool
  {
    guard let error = error as? AccessError, error.kind != .invalid, let keys = policy.tokens?.keys
    else { return false }
    var retry = Optional(retry)
    func resume() {
      guard let retry = retry.take() else { return }
      request.exchange.onInterruption = nil
      request.exchange.runDeferred(retry)
    }
    let home = LoopBound(resume, on: port.loop)
    if keys.refresh(at: port.loop.now, then: { home.send { $0() } }) {
      request.exchange.onInterruption = { if $0 == .abandoned { retry = nil } }
    } else {
      // It is too soon for another fetch, but the last may have ended since the token was checked.
      resume()
    }
    return true
  }

  private func admit(_ request: inout Request, with grant: Grant) throws(ClientLimit) {
    let id = grant.user.map(ClientID.user) ?? .address(address(of: request).site)
    if sweepTimer == nil { startSweeping() }
    let client = try port.broker.clients.admitRequest(
      from: id, at: port.loop.now, isRepeat: request.grant.client != nil)
    request.grant = Grant(grant.rights, token: grant.token, client: client)
  }

  private func address(of request: Request) -> IPAddress {
    policy.proxies.client(
      behind: request.exchange.peerAddress,
      forwardedFor: request.head.list(header: "x-forwarded-for"))
  }

  private func startSweeping() {
    sweepTimer = Timer(on: port.loop) { [self] in
      if port.broker.clients.forgetIdleClients(among: Self.clientsPerSweep, at: port.loop.now) {
        sweepTimer?.set(after: Self.sweepInterval)
      } else {
        sweepTimer = nil
      }
    }
    sweepTimer?.set(after: Self.sweepInterval)
  }
}
