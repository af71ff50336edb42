import Access
import Core
import JSON
import Reactor

/// The flags of `weir serve` that say who may use it.
struct AccessOptions {
  /// RFC 7518 asks for a key as long as the hash.
  static let safeSecretLength = 32

  var token: String?
  var tokens = TokenOptions()
  var anonymous: Rights?
  var isOpen = false
  var origins: [String] = []
  var proxies: [IPRange] = []

  func check() throws {
    try tokens.check()
    guard isOpen, token != nil || anonymous != nil else { return }
    let other = token == nil ? "--anonymous" : "--token"
    throw UsageError("--open lets anyone in, so \(other) would do nothing. Give one of the two.")
  }

  /// Whether an admin token is needed and none was given.
  func lacksToken(at address: Address) -> Bool {
    token == nil && !isOpen && (!address.isLoopback || tokens.acceptsTokens || anonymous != nil)
  }

  func policy(madeToken: String?, logger: Logger) throws -> AccessPolicy {
    let mode: AccessPolicy.Mode =
      (token ?? madeToken).map { .token(Array($0.utf8)) } ?? (isOpen ? .open : .loopback)
    var policy = AccessPolicy(
      mode, tokens: try tokens.makeVerifier(logger: logger), anonymous: anonymous, origins: origins)
    policy.cookie = tokens.cookie
    policy.proxies = TrustedProxies(proxies)
    return policy
  }

  /// As a browser sends it: with no final slash, and without the scheme's own port.
  static func origin(in text: String) -> String? {
    guard text != "*", text != "null" else { return text }
    let origin = (text.last == "/" ? String(text.dropLast()) : text).lowercased()
    guard origin.count(where: { $0 == "/" }) == 2, !origin.contains(where: "*'\"".contains) else {
      return nil
    }
    let usualPort = origin.hasPrefix("https:") ? ":443" : ":80"
    return origin.hasSuffix(usualPort) ? String(origin.dropLast(usualPort.count)) : origin
  }

  static func rights<Value>(in text: String, by read: (JSON) throws(AccessError) -> Value)
    throws(Mistake) -> Value
  {
    let json: JSON
    do {
      json = try JSON(parsing: ArraySlice(text.utf8), maxDepth: Limits().jsonDepth)
    } catch {
      throw Mistake(#"It must be JSON, such as {"subscribe":["news.*"]}. "# + error.message)
    }
    do { return try read(json) } catch { throw Mistake(error.message) }
  }
}
