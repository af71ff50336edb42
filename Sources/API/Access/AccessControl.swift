import Access
import Core
import HTTP

/// Applies the server's `AccessPolicy` to the requests of one loop: where a request may come from,
/// and what its token grants.
final class AccessControl {
  /// What the pages of an origin may do.
  private enum Trust {
    case refused
    /// The origin is allowed only as `*`, or it is `null`, which any page can pose as.
    case withoutCredentials
    case withCredentials
  }

  /// Refusals are logged no more often than this, so that a page that keeps retrying cannot fill the log.
  private static let minLogInterval = Interval.seconds(1)

  private let policy: AccessPolicy
  private let loop: Loop
  private let log: (String) -> Void
  private var nextLogTime = Instant(nanoseconds: .min)

  init(_ policy: AccessPolicy, loop: Loop, log: @escaping (String) -> Void) {
    self.log = log
    self.policy = policy
    self.loop = loop
  }

  /// Refuses a request from an origin or a host that is not allowed. Otherwise it gives the exchange
  /// its CORS headers, which errors need as much as successes do.
  func checkSource(of request: Request, allowsCrossSiteLinks: Bool) throws(Problem) {
    let origin = request.head[header: "origin"]
    if let origin { try check(origin: origin, of: request) }
    guard case .loopback = policy.mode else { return }
    try requireLocal(request.head, mayBeCrossSite: origin != nil || allowsCrossSiteLinks)
  }

  /// Like `checkSource`, for a request whose signature vouches for it whichever way it has come.
  func checkOrigin(of request: Request) throws(Problem) {
    if let origin = request.head[header: "origin"] { try check(origin: origin, of: request) }
  }

  /// Returns what the request's token grants, or what a request without a token is granted.
  func authenticate(_ request: Request) throws -> Grant {
    guard policy.readsTokens else { return .admin }
    let token = try token(in: request)
    guard token == nil, let cookie = cookie(in: request.head) else {
      return try policy.grant(for: token, at: loop.date)
    }
    return try policy.grant(forJWT: cookie, at: loop.date)
  }

  /// A scheme other than Bearer or Basic is meant for a proxy or comes from a webhook, and is ignored.
  private func token(in request: Request) throws(Problem) -> [UInt8]? {
    let authorization = request.head[header: "authorization"] ?? []
    let scheme = authorization.prefix { $0 != UInt8(ascii: " ") }
    let credentials = authorization.dropFirst(scheme.count).trimmed
    if scheme.matches("bearer") { return Array(credentials) }
    // No token has a space, so a space here is a plus sign that the client did not escape.
    if let token = request.query["access_token"] {
      return Array(token.replacing(" ", with: "+").utf8)
    }
    guard scheme.matches("basic"), mayUseStoredCredentials(request.head) else { return nil }
    guard let pair = try? BaseEncoding.base64.decode(credentials),
      let colon = pair.firstIndex(of: UInt8(ascii: ":"))
    else { throw .badToken("Basic authentication is USER:TOKEN in base64, with any user name.") }
    return Array(pair[(colon + 1)...])
  }

  /// A browser sends Basic credentials that it remembers, whichever page makes the request.
  private func mayUseStoredCredentials(_ head: RequestHead) -> Bool {
    if let origin = head[header: "origin"] {
      return trust(in: origin, of: head) == .withCredentials
    }
    let site = head[header: "sec-fetch-site"] ?? []
    return !site.matches("cross-site") && !site.matches("same-site")
  }

  /// An empty cookie is how many sites sign a user out, and so is no token.
  private func cookie(in head: RequestHead) -> ArraySlice<UInt8>? {
    guard let name = policy.cookie, mayUseCookie(head), let value = head.cookie(named: name)
    else { return nil }
    return value.isEmpty ? nil : value
  }

  /// A browser sends cookies whichever page makes the request. Unlike for Basic credentials, a
  /// loopback origin is not enough, since cookies are shared by all ports of a host.
  private func mayUseCookie(_ head: RequestHead) -> Bool {
    if let origin = head[header: "origin"] { return isOwn(origin, for: head) || isListed(origin) }
    guard head.method == .get || head.method == .head else { return false }
    guard let site = head[header: "sec-fetch-site"] else { return true }
    return site.matches("none") || site.matches("same-origin")
  }

  private func trust(in origin: ArraySlice<UInt8>, of head: RequestHead) -> Trust {
    if Authority(ofOrigin: origin)?.isLoopback == true || isOwn(origin, for: head)
      || isListed(origin)
    {
      return .withCredentials
    }
    let isAllowed =
      policy.origins.contains(String(utf8: origin).lowercased()) || policy.origins.contains("*")
    return isAllowed ? .withoutCredentials : .refused
  }

  private func isOwn(_ origin: ArraySlice<UInt8>, for head: RequestHead) -> Bool {
    guard !policy.usesTLS || origin.prefix(6).matches("https:") else { return false }
    return Authority(ofOrigin: origin).map { $0 == head.host.map(Authority.init) } ?? false
  }

  /// Whether `--cors` has it by name.
  private func isListed(_ origin: ArraySlice<UInt8>) -> Bool {
    let text = String(utf8: origin).lowercased()
    return policy.origins.contains(text) && text != "null" && text != "*"
  }

  private func check(origin: ArraySlice<UInt8>, of request: Request) throws(Problem) {
    let text = String(utf8: origin)
    let trust = trust(in: origin, of: request.head)
    guard trust != .refused else {
      let advice = "To allow it, start Weir with --cors \(text.quoted)."
      if loop.now >= nextLogTime {
        nextLogTime = loop.now + Self.minLogInterval
        log("refused a request from another origin. \(advice)")
      }
      throw Problem(.forbidden, "Pages of this origin may not use this server. \(advice)")
    }
    var headers: Headers = [
      "Access-Control-Allow-Origin": text,
      "Access-Control-Expose-Headers": "Weir-Subscription, Retry-After, ETag, Weir-Ack-Within",
    ]
    if trust == .withCredentials { headers.add("Access-Control-Allow-Credentials", "true") }
    request.exchange.responseHeaders = headers
  }

  /// On a server that has no token, only these checks keep out web pages and a proxy's clients.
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
