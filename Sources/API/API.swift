package import Access
package import Broker
package import Core
package import HTTP
import Subjects

/// Weir's HTTP interface. It checks each request's origin and token, and passes the request to the
/// controller that `Router` names.
///
/// There is one `API` for each loop that serves clients, and it and its controllers are used only on
/// that loop. It sees a request only as an `Exchange`, so it works the same under every protocol.
/// Every exchange is answered: an error that a handler throws becomes a `Problem`.
package final class API: Responder {
  /// Loops that serve no clients, for work that would hold up the API's own loop. There is one for
  /// each kind of work, so that no publish waits for a simulation.
  package struct BackgroundLoops {
    let bodies: Mailbox
    let simulations: Mailbox

    package init(bodies: Mailbox, simulations: Mailbox) {
      self.bodies = bodies
      self.simulations = simulations
    }
  }

  /// The process's log and its measurements.
  package struct Diagnostics {
    let traffic: TrafficMetrics
    let log: (String) -> Void
    let usage: () -> Usage
    let refusedSignatures = Gauge()
    /// When the server's TLS certificate expires, if it has one.
    package var certificateExpiry: () -> Timestamp? = { nil }

    package init(
      traffic: TrafficMetrics, log: @escaping (String) -> Void, usage: @escaping () -> Usage
    ) {
      self.traffic = traffic
      self.log = log
      self.usage = usage
    }
  }

  /// Caches must know that a response depends on the request's origin.
  package let commonHeaders: Headers = ["Vary": "Origin"]

  let router: Router
  private let port: BrokerPort
  private let limits: Limits
  private let isClustered: Bool
  private let accessControl: AccessControl
  private let gate: ClientGate
  private let accessController: AccessController

  package init(
    port: BrokerPort, access: AccessPolicy, background: BackgroundLoops, memory: RequestMemory,
    diagnostics: Diagnostics
  ) {
    self.port = port
    limits = port.broker.limits
    isClustered = port.broker.topology.isCluster
    accessControl = AccessControl(access, loop: port.loop, log: diagnostics.log)
    gate = ClientGate(access, accessControl: accessControl, port: port)
    accessController = AccessController(gate: gate)
    router = Router(
      port: port, limits: limits, access: accessController, keys: access.tokens?.keys,
      background: background, memory: memory,
      diagnostics: diagnostics)
  }

  package func handle(_ exchange: any Exchange) {
    let head = exchange.head
    let path = head.path
    let match = router.match(path)
    var request = Request(exchange, head: head, nameAt: match?.name ?? path.indices)
    if isClustered || port.broker.subjects.mayVerify, let route = match?.route,
      let handler = route.verifyingHandler(for: head.method)
    {
      return servePublish(request, to: route, verifyingBy: handler, isUpToDate: !isClustered)
    }
    do {
      try dispatch(&request, to: match?.route)
    } catch {
      refuse(request, to: match?.route, because: error)
    }
  }

  package func response(to error: HTTPError) -> Response { Problem(error, limits: limits).response }

  private func dispatch(_ request: inout Request, to route: Route?) throws {
    let method = request.head.method
    let permission = route?.permission ?? .admin
    try accessControl.checkSource(
      of: request, allowsCrossSiteLinks: permission == .anyoneFromAnySite)
    if case .options = method {
      if permission != .health { try gate.count(&request) }
      if let route { return try accessController.answerOptions(request, for: route) }
      if request.head.path == "*" { return request.respond(Response(.noContent)) }
    }
    if permission.needsAuthentication {
      if request.exchange.isOverConnectionLimit, permission != .monitoring {
        throw Problem.tooManyConnections
      }
      try gate.authenticate(&request)
    } else if permission != .health {
      try gate.count(&request)
    }
    guard let route else { throw Problem.noRoute(for: request.head.path) }
    guard let endpoint = route.endpoint(for: method) else {
      throw Problem.methodNotAllowed(allowing: route.allowedMethods)
    }
    try request.require(endpoint.permission)
    if isClustered, endpoint.readsSharedState || mayBlock(request, at: endpoint) {
      serveOnceCaughtUp(request, by: endpoint.handler)
    } else {
      try endpoint.handler(request)
    }
  }

  /// A request whose token is signed with a key that Weir lacks first waits for the provider's keys.
  private func refuse(_ request: Request, to route: Route?, because error: any Error) {
    let isWaiting = gate.awaitKeys(after: error, for: request) { [self] in
      var request = request
      do { try dispatch(&request, to: route) } catch { request.refuse(error) }
    }
    if !isWaiting { request.refuse(error) }
  }

  /// Whether it publishes to a `block` subject, and so has to know of the subscribers on other nodes.
  private func mayBlock(_ request: Request, at endpoint: Route.Endpoint) -> Bool {
    endpoint.permission == .right(.publish)
      && (try? request.name()).map(port.subjects.directory.blocks) == true
  }

  /// Serves a publish to a subject that may have `verify`.
  ///
  /// A node of a cluster may not have heard of a change to that setting. An ordinary publish need not
  /// wait to find out, since the journal refuses it if it had to be signed. Any other catches up first.
  private func servePublish(
    _ request: Request, to route: Route, verifyingBy handler: @escaping Route.VerifyingHandler,
    isUpToDate: Bool
  ) {
    var request = request
    func catchUp(_ request: Request) {
      serveOnceCaughtUp(request) { [self] in
        servePublish($0, to: route, verifyingBy: handler, isUpToDate: true)
      }
    }
    let setting = request.verification(on: port)
    if !isUpToDate, setting != nil || request.hasWellKnownSignature { return catchUp(request) }
    do {
      guard let setting else { return try dispatch(&request, to: route) }
      try accessControl.checkOrigin(of: request)
      if request.exchange.isOverConnectionLimit { throw Problem.tooManyConnections }
      try gate.count(&request)
      try handler(request, setting)
    } catch let error as any ProblemConvertible
      where !isUpToDate && [.unauthorized, .forbidden].contains(error.problem.code)
    {
      catchUp(request)
    } catch {
      refuse(request, to: route, because: error)
    }
  }

  /// Waits until this node has everything that any node has acknowledged, so that the request sees
  /// it. A node that has joined the cluster and is now cut off from it serves what it has.
  private func serveOnceCaughtUp(_ request: Request, by handler: @escaping Route.Handler) {
    port.broker.topology.catchUp(on: port) { [self] error in
      if let error, !port.broker.topology.hasJoined {
        return request.refuse(Refusal.unavailable(error))
      }
      // What it has caught up with may be the revocation of this very token.
      if let problem = request.grant.tokenProblem(on: port) { return request.refuse(problem) }
      request.exchange.runDeferred { request.attempt { try handler(request) } }
    }
  }
}
