import Access
import Core
import HTTP

extension API {
  /// Answers a browser's preflight, or the handshake by which a sender of CloudEvents asks whether
  /// it may deliver here.
  func answerOptions(_ request: inout Request, for route: Route) throws {
    var headers: Headers = ["Allow": route.allowedMethods]
    if let sender = request.head[header: "webhook-request-origin"],
      route.endpoint(for: .post)?.audience == .holders(of: .publish)
    {
      request.grant = try gate.grant(for: request)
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
