package import Access
package import Broker
package import Core
package import HTTP
import Subjects

/// Weir's HTTP interface on one loop. `Routes.swift` lists what it serves.
package final class API: Responder {
  /// Loops that serve no clients, for work that would hold this one up. There is one for each kind,
  /// so that no publish waits for a simulation.
  package struct Background {
    let bodies: Mailbox
    let simulations: Mailbox

    package init(bodies: Mailbox, simulations: Mailbox) {
      self.bodies = bodies
      self.simulations = simulations
    }
  }

  /// What it needs of the process that it runs in.
  package struct Host {
    let log: (String) -> Void
    let usage: () -> Usage
    let traffic: TrafficMetrics

    package init(
      traffic: TrafficMetrics, log: @escaping (String) -> Void, usage: @escaping () -> Usage
    ) {
      (self.traffic, self.log, self.usage) = (traffic, log, usage)
    }
  }

  /// Whether a reply may be read, and even whether it is given, depends on the origin.
  package let commonHeaders: Headers = ["Vary": "Origin"]

  let port: BrokerPort
  let limits: Limits
  let payloads = PayloadCache()
  /// The body of the last receipt, whose room serves for the next.
  var receiptText: [UInt8] = []
  let background: Background
  let host: Host
  let gate: Gate
  private let isClustered: Bool

  package init(port: BrokerPort, access: AccessPolicy, background: Background, host: Host) {
    self.host = host
    self.port = port
    self.limits = port.broker.limits
    self.background = background
    isClustered = port.subjects.isClustered
    gate = Gate(access, loop: port.loop, log: host.log)
  }

  package func handle(_ exchange: any Exchange) {
    let match = Route.match(exchange.head.path)
    var request = Request(exchange, nameAt: match?.name ?? exchange.head.path.indices)
    do {
      try route(&request, to: match?.route)
    } catch {
      request.refuse(error)
    }
  }

  private func route(_ request: inout Request, to route: Route?) throws {
    let (method, audience) = (request.head.method, route?.audience ?? .admin)
    try gate.admit(request, isLinkable: audience == .visitors)
    if method == .options {
      if let route { return try answerOptions(&request, for: route) }
      if request.head.path == "*" { return request.respond(Response(.noContent)) }
    }
    if !audience.needsNoToken {
      if request.exchange.isOverConnectionLimit, audience != .monitors {
        throw Problem.tooManyConnections
      }
      request.grant = try gate.grant(for: request)
    }
    guard let endpoint = route?.endpoint(for: method) else {
      throw route.map { Problem.methodNotAllowed(allowing: $0.allowedMethods) }
        ?? Problem.noRoute(for: request.head.path)
    }
    try request.require(endpoint.audience)
    guard isClustered, endpoint.readsSharedState else { return try endpoint.serve(self, request) }
    serveOnceCaughtUp(request, by: endpoint)
  }

  /// So that a request sees what any node has acknowledged. A node that is cut off serves what it has.
  private func serveOnceCaughtUp(_ request: Request, by endpoint: Route.Endpoint) {
    port.catchUp { [self] error in
      if let error, !port.subjects.hasJoined { return request.refuse(Refusal.unavailable(error)) }
      request.exchange.runDeferred { request.attempt { try endpoint.serve(self, request) } }
    }
  }

  package func response(to fault: HTTPError) -> Response { Problem(fault, limits: limits).response }
}
