import Core
import HTTP

/// Holds each request on one loop to the access policy.
final class Gate {
  /// A page that retries without end must not fill the log.
  private static let logSpacing = Interval.seconds(1)

  private let policy: AccessPolicy
  private let loop: Loop
  private var nextLog = Instant(nanoseconds: .min)

  init(_ policy: AccessPolicy, loop: Loop) {
    self.policy = policy
    self.loop = loop
  }

  /// Also gives the response its CORS headers, which errors need as much as successes do.
  func admit(_ request: Request, to audience: Route.Audience) throws(Problem) {
    let head = request.head
    let origin = head[header: "origin"]
    if let origin { try admit(origin: origin, of: request) }
    switch policy.mode {
    case .open:
      break
    case .loopback:
      try requireLocal(head, mayBeCrossSite: origin != nil || audience == .visitors)
    case .token(let token):
      if audience == .admin, head.method != .options { try require(token, in: request) }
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
    let isOwn = authority != nil && authority == request.head[header: "host"].map(Authority.init)
    guard
      isOwn || authority?.isLoopback == true || policy.origins.contains("*")
        || policy.origins.contains(text.lowercased())
    else {
      let advice = "To allow it, start Weir with --cors \(text.quoted)."
      if loop.now >= nextLog {
        nextLog = loop.now + Self.logSpacing
        policy.log("refused a request from another origin. \(advice)")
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
    if head[header: "host"].map(Authority.init)?.isLoopback == false {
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

  private func require(_ token: String, in request: Request) throws(Problem) {
    let bearer = request.head[header: "authorization"].flatMap { value in
      value.prefix(7).matches("bearer ") ? Array(value.dropFirst(7).trimmed) : nil
    }
    let given = bearer ?? request.query["access_token"].map { Array($0.utf8) }
    if let given, isEqualInConstantTime(given, Array(token.utf8)) { return }
    throw Problem(
      .unauthorized,
      "\(given == nil ? "This needs a token" : "The token is wrong"). Send the admin token as "
        + "Authorization: Bearer TOKEN, or as access_token=TOKEN.",
      headers: ["WWW-Authenticate": "Bearer"])
  }
}

/// The time it takes says nothing about how much of a guess is right.
@inline(never)
private func isEqualInConstantTime(_ guess: [UInt8], _ secret: [UInt8]) -> Bool {
  var difference = guess.count ^ secret.count
  for (a, b) in zip(guess, secret) { difference |= Int(a ^ b) }
  return difference == 0
}
