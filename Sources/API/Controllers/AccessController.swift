import Access
import Core
import HTTP
import JSON

/// Answers questions about what a client would be allowed to do.
final class AccessController {
  private let gate: ClientGate

  init(gate: ClientGate) { self.gate = gate }

  /// A bad token is an ordinary answer here and not an error, so that a page can ask as its user types.
  func describe(_ request: Request) throws { try describe(request, mayWaitForKeys: true) }

  private func describe(_ request: Request, mayWaitForKeys: Bool) throws {
    var request = request
    do {
      try gate.authenticate(&request)
    } catch let error as any ProblemConvertible {
      let askAgain = { [self, request] in
        request.attempt { try describe(request, mayWaitForKeys: false) }
      }
      if mayWaitForKeys, gate.awaitKeys(after: error, for: request, then: askAgain) { return }
      return request.respond(["admin": false, "problem": error.problem.json])
    }
    request.respond(["admin": .bool(request.grant.isAdmin)])
  }

  /// Answers a browser's preflight, or the handshake by which a sender of CloudEvents asks whether
  /// it may deliver here.
  func answerOptions(_ request: Request, for route: Route) throws {
    var headers: Headers = ["Allow": route.allowedMethods]
    if let sender = request.head[header: "webhook-request-origin"],
      route.endpoint(for: .post)?.permission == .right(.publish)
    {
      var request = request
      try gate.authenticate(&request)
      try request.require(.publish, on: request.name())
      headers.add("WebHook-Allowed-Origin", String(utf8: sender))
      headers.add("WebHook-Allowed-Rate", "*")
      return request.respond(Response(headers: headers))
    }
    headers.add("Access-Control-Allow-Methods", route.allowedMethods)
    headers.add("Access-Control-Max-Age", "7200")
    if let asked = request.head[header: "access-control-request-headers"] {
      headers.add("Access-Control-Allow-Headers", String(utf8: asked))
    }
    request.respond(Response(.noContent, headers: headers))
  }
}
