package import Core
import Secrets

/// Who may use a server, and what each token grants. It never changes, and all loops share it.
package struct AccessPolicy: Sendable {
  /// How the server decides who is the admin.
  package enum Mode: Sendable {
    /// Anyone on the same machine is, except web pages from elsewhere and the clients of a proxy.
    case loopback
    /// Whoever has this token is. Others have the rights of their JWT, or the anonymous rights.
    case token([UInt8])
    /// Everyone is.
    case open
  }

  package let mode: Mode
  /// The origins allowed besides the server's own and loopback ones. `*` is all of them.
  package let origins: Set<String>
  /// Whether the server speaks TLS. Anyone on the network could then forge a page of its host that
  /// came by plain HTTP, so such a page is not of the server's own origin.
  package var usesTLS = false
  /// `nil` if no JWT is accepted.
  package let tokens: TokenVerifier?
  /// The name of a cookie that may hold a JWT.
  package var cookie: String?
  package var proxies = TrustedProxies()
  private let anonymous: Grant

  package init(
    _ mode: Mode, tokens: TokenVerifier? = nil, anonymous: Rights? = nil, origins: [String] = []
  ) {
    self.mode = mode
    self.tokens = tokens
    self.anonymous = anonymous.map { Grant($0) } ?? .nothing
    let named = Set(origins.map { $0.lowercased() })
    self.origins = if case .open = mode { named.union(["*"]) } else { named }
  }

  /// Whether a request's token makes any difference.
  package var readsTokens: Bool { if case .token = mode { true } else { tokens != nil } }

  /// Returns what a token grants. A bad token is an error, and is never treated as no token.
  package func grant(for token: [UInt8]?, at now: @autoclosure () -> Timestamp) throws(AccessError)
    -> Grant
  {
    guard let token else { if case .token = mode { return anonymous } else { return .admin } }
    if case .token(let admin) = mode, Crypto.isEqual(token, to: admin) { return .admin }
    return try grant(forJWT: token[...], at: now())
  }

  /// Verifies a JWT, and does not take the admin token. In the modes `loopback` and `open`, a valid
  /// JWT gets the admin's rights, and keeps its own claims and expiry.
  package func grant(forJWT token: ArraySlice<UInt8>, at now: Timestamp) throws(AccessError)
    -> Grant
  {
    guard let tokens else { throw AccessError("It is not the admin token.") }
    let grant = try tokens.verify(token, at: now)
    if case .token = mode { return grant } else { return Grant(nil, token: grant.token) }
  }

  /// Whether the limits for each client also apply to those who have the admin's rights.
  package var limitsAdmin: Bool { if case .open = mode { true } else { false } }
}
