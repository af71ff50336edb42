import Access
import Core
import Curl
import Reactor

/// The flags of `weir serve` that say which JWTs it accepts.
struct TokenOptions {
  var secret: String?
  /// A URL or a path.
  var keysLocation: String?
  var oidcIssuer: String?
  var issuer: String?
  var audience: String?
  var rights: RightsTemplate?
  var cookie: String?

  var acceptsTokens: Bool { secret != nil || keySource != nil }

  private var keySource: KeySource? {
    oidcIssuer.map(KeySource.issuer)
      ?? keysLocation.map { $0.contains("://") ? .url($0) : .file($0) }
  }

  func check() throws {
    let dependent = [
      ("--jwt-issuer", issuer != nil), ("--jwt-audience", audience != nil),
      ("--rights", rights != nil), ("--token-cookie", cookie != nil),
    ]
    if !acceptsTokens, let (flag, _) = dependent.first(where: \.1) {
      throw UsageError("\(flag) does nothing without --jwt-secret, --jwks or --oidc.")
    }
    guard let keySource else { return }
    guard oidcIssuer == nil || keysLocation == nil else {
      throw UsageError("--oidc finds the keys by itself. Give either that or --jwks.")
    }
    guard oidcIssuer == nil || issuer == nil || oidcIssuer == issuer else {
      throw UsageError("--oidc is the issuer, and --jwt-issuer names another. Leave that out.")
    }
    guard issuer ?? oidcIssuer != nil, audience != nil else {
      let needs =
        oidcIssuer == nil
        ? "--jwks needs --jwt-issuer and --jwt-audience" : "--oidc needs --jwt-audience"
      throw UsageError(
        "\(needs), or Weir would accept tokens that were made for other applications.")
    }
    try Self.check(keySource)
  }

  /// Starts to fetch the provider's keys, if there is one, on a thread of their own.
  func makeVerifier(logger: Logger) throws -> TokenVerifier? {
    guard acceptsTokens else { return nil }
    var verifier = TokenVerifier(secret: secret.map { Array($0.utf8) })
    verifier.issuer = issuer ?? oidcIssuer
    verifier.audience = audience
    verifier.rights = rights
    guard let keySource else { return verifier }
    verifier.keys = try startBackgroundEventLoop { eventLoop in
      let ring = KeyRing()
      KeyFetcher(
        filling: ring, from: keySource, by: ProviderDocuments(on: eventLoop), on: eventLoop.loop
      ) { logger.log(.warning, $0) }
      return ring
    }
    return verifier
  }

  /// A provider may be down for a while, but a bad file or URL is a mistake in the flags.
  private static func check(_ source: KeySource) throws {
    switch source {
    case .url(let url), .issuer(let url):
      guard CurlOutbound.isSecure(url) else {
        throw UsageError(
          "\(url.quoted) must be an https URL, or one of this machine. Otherwise anyone on the "
            + "network could give Weir their own keys.")
      }
    case .file(let path):
      let json = try ProviderDocuments.json(inFile: path)
      do { _ = try KeySet(json) } catch { throw UsageError("\(path): \(error.message)") }
    }
  }
}
