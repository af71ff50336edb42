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

  let port: BrokerPort
  let limits: Limits
  let frames = FrameCache()
  let background: Background
  private let gate: Gate

  package init(port: BrokerPort, access: AccessPolicy, background: Background) {
    self.port = port
    self.limits = port.broker.limits
    self.background = background
    gate = Gate(access, loop: port.loop)
  }

  package func handle(_ exchange: Exchange) {
    let match = Route.match(exchange.head.path)
    let request = Request(exchange, name: match?.name ?? [])
    request.attempt {
      try gate.admit(request, to: match?.route.audience ?? .admin)
      guard let route = match?.route else { throw Problem.noRoute(for: exchange.head.path) }
      if exchange.head.method == .options { return request.respond(gate.preflight(request, route)) }
      guard let handler = route.handler(for: exchange.head.method) else {
        throw Problem.methodNotAllowed(allowing: route.allowedMethods)
      }
      try handler(self)(request)
    }
  }

  /// Answers a request that has changed a definition, once that is stored.
  func respondWhenStored(to request: Request, with response: Response) {
    port.subjects.save { error in
      guard let error else { return request.respond(response) }
      request.refuse(Refusal.unavailable(error).problem)
    }
  }

  package func response(to fault: HTTPFault) -> Response { Problem(fault, limits: limits).response }
}
