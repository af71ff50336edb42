import Access
import Core
import HTTP

/// Holds each request on one loop to the access policy.
final class Gate {
  /// A page that retries without end must not fill the log.
  private static let logSpacing = Interval.seconds(1)

  private let policy: AccessPolicy
  private let loop: Loop
  private let log: (String) -> Void
  private var nextLog = Instant(nanoseconds: .min)

  init(_ policy: AccessPolicy, loop: Loop, log: @escaping (String) -> Void) {
    self.log = log
    self.policy = policy
    self.loop = loop
  }

  /// Also gives the response its CORS headers, which errors need as much as successes do.
  func admit(_ request: Request, isLinkable: Bool) throws(Problem) {
    let origin = request.head[header: "origin"]
    if let origin { try admit(origin: origin, of: request) }
    guard case .loopback = policy.mode else { return }
    try requireLocal(request.head, mayBeCrossSite: origin != nil || isLinkable)
  }

  /// Another scheme than Bearer is a proxy's or a webhook's business, and counts as no token.
  func grant(for request: Request) throws(Problem) -> Grant {
    guard policy.readsTokens else { return .admin }
    let bearer = request.head[header: "authorization"].flatMap { value in
      let isBearer = value.prefix(7).matches("bearer ") || value.matches("bearer")
      return isBearer ? Array(value.dropFirst(7).trimmed) : nil
    }
    do {
      // No token has a space, so that was a plus sign which the client did not escape.
      let token =
        bearer ?? request.query["access_token"].map { Array($0.replacing(" ", with: "+").utf8) }
      return try policy.grant(for: token, at: loop.date)
    } catch {
      throw .badToken(error.message)
    }
  }

  func preflight(_ request: Request, _ route: Route) -> Response {
    var headers: Headers = [
      "Allow": route.allowedMethods, "Access-Control-Allow-Methods": route.allowedMethods,
      "Access-Control-Max-Age": "7200",
    ]
    if let asked = request.head[header: "access-control-request-headers"] {
      headers.add("Access-Control-Allow-Headers", String(utf8: asked))
    }
    return Response(.noContent, headers: headers)
  }

  private func admit(origin: ArraySlice<UInt8>, of request: Request) throws(Problem) {
    let text = String(utf8: origin)
    let authority = Authority(ofOrigin: origin)
    let isOwn = authority != nil && authority == request.head.host.map(Authority.init)
    guard
      isOwn || authority?.isLoopback == true || policy.origins.contains("*")
        || policy.origins.contains(text.lowercased())
    else {
      let advice = "To allow it, start Weir with --cors \(text.quoted)."
      if loop.now >= nextLog {
        nextLog = loop.now + Self.logSpacing
        log("refused a request from another origin. \(advice)")
      }
      throw Problem(.forbidden, "Pages of this origin may not use this server. \(advice)")
    }
    request.exchange.headers = [
      "Access-Control-Allow-Origin": text,
      "Access-Control-Expose-Headers": "Weir-Subscription, Retry-After", "Vary": "Origin",
    ]
  }

  /// Without a token, these are all that keeps a web page or a proxy's clients out.
  private func requireLocal(_ head: RequestHead, mayBeCrossSite: Bool) throws(Problem) {
    let reason: StaticString
    if head.host.map(Authority.init)?.isLoopback == false {
      reason = "Its Host is not a loopback name"
    } else if head[header: "forwarded"] != nil || head[header: "x-forwarded-for"] != nil {
      reason = "It came through a proxy"
    } else if !mayBeCrossSite, head[header: "sec-fetch-site"]?.matches("cross-site") == true {
      reason = "It came from another site"
    } else {
      return
    }
    throw Problem(
      .forbidden,
      "This server takes only requests from its own machine. \(reason). To serve others, start Weir with --token."
    )
  }
}
