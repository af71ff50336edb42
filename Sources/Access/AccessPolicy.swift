package import Core

/// Who may use a server.
package struct AccessPolicy: Sendable {
  package enum Mode: Sendable {
    /// Anyone on this machine, but no web page from elsewhere and nothing that a proxy passes on.
    case loopback
    /// Whoever has this admin token, and others as far as their rights go.
    case token([UInt8])
    case open
  }

  package let mode: Mode
  /// The origins allowed besides the server's own and loopback ones. `*` is all of them.
  package let origins: Set<String>
  private let secret: [UInt8]?
  private let anonymous: Grant

  package init(
    _ mode: Mode, secret: [UInt8]? = nil, anonymous: Rights? = nil, origins: [String] = []
  ) {
    (self.mode, self.secret, self.anonymous) = (
      mode, secret, anonymous.map { Grant($0) } ?? .nothing
    )
    let named = Set(origins.map { $0.lowercased() })
    self.origins = if case .open = mode { named.union(["*"]) } else { named }
  }

  /// Whether a request's token makes any difference.
  package var readsTokens: Bool { if case .token = mode { true } else { secret != nil } }

  /// A token that is given has to be good: it never falls back to having none.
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
