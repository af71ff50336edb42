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
  /// The key that JWTs are signed with, or `nil` if none are accepted.
  private let secret: [UInt8]?
  private let anonymous: Grant

  package init(
    _ mode: Mode, secret: [UInt8]? = nil, anonymous: Rights? = nil, origins: [String] = []
  ) {
    self.mode = mode
    self.secret = secret
    self.anonymous = anonymous.map { Grant($0) } ?? .nothing
    let named = Set(origins.map { $0.lowercased() })
    self.origins = if case .open = mode { named.union(["*"]) } else { named }
  }

  /// Whether a request's token makes any difference.
  package var readsTokens: Bool { if case .token = mode { true } else { secret != nil } }

  /// Returns what a token grants. A bad token is an error, and is never treated as no token.
  package func grant(for token: [UInt8]?, at now: @autoclosure () -> Timestamp) throws(AccessError)
    -> Grant
  {
    guard case .token(let admin) = mode else {
      guard let token, let secret else { return .admin }
      let grant = try WebToken.verify(token[...], with: secret, at: now())
      return Grant(nil, claims: grant.claims, until: grant.expiry)
    }
    guard let token else { return anonymous }
    if Crypto.isEqual(token, to: admin) { return .admin }
    guard let secret else { throw AccessError("It is not the admin token.") }
    return try WebToken.verify(token[...], with: secret, at: now())
  }
}
