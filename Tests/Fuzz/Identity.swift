import Access
import Core
import HTTP
import JSON

/// The value of a `Cookie` header. What is found in it is part of it, and hides no cookie after it.
func fuzzCookies(_ input: [UInt8]) {
  func cookie(named name: String, in header: String) -> ArraySlice<UInt8>? {
    RequestHead(method: .get, target: "/", headers: [("Cookie", header)])?.cookie(named: name)
  }
  let header = String(utf8: input)
  guard let value = cookie(named: "session", in: header + "; session=fallback") else {
    return precondition(!input.allSatisfy(\.isFieldContent))
  }
  precondition(!value.contains(UInt8(ascii: ";")))
  precondition(value == cookie(named: "session", in: header) ?? ArraySlice("fallback".utf8))
}

/// A key set, a zero byte, and a token. No token has claims that the verifier would accept.
func fuzzKeySets(_ input: [UInt8]) {
  let text = input.prefix { $0 != 0 }
  guard let json = try? JSON(parsing: text, maxDepth: limits.jsonDepth),
    let keys = try? KeySet(json)
  else { return }
  precondition(keys.count <= json["keys"]?.array?.count ?? 0)
  var verifier = TokenVerifier(keys: KeyRing(keys))
  verifier.audience = String(UInt64.random(in: 0 ... .max))
  let grant = try? verifier.verify(input.dropFirst(text.count + 1), at: Timestamp(microseconds: 0))
  precondition(grant == nil)
}

/// A template, a zero byte, and claims. Whatever those are, they add no wildcard and no segment.
func fuzzRights(_ input: [UInt8]) {
  let text = input.prefix { $0 != 0 }
  guard let json = try? JSON(parsing: text, maxDepth: limits.jsonDepth),
    let template = try? RightsTemplate(json),
    let claims = try? JSON(parsing: input.dropFirst(text.count + 1), maxDepth: 32).object
  else { return }
  func shapes(for claims: JSON.Object) -> Set<[String]> {
    var rights = Rights()
    try? template.fill(from: claims, into: &rights)
    let patterns = (rights.json.object ?? [:]).flatMap { $0.value.array ?? [] }.compactMap(\.string)
    return Set(patterns.map { $0.split(separator: ".").map { $0.first == "*" ? String($0) : "" } })
  }
  let harmless = JSON.Object(claims.map { ($0.key, JSON.string("x")) })
  precondition(shapes(for: claims).isSubset(of: shapes(for: harmless)))
}

/// A range, a zero byte, and `X-Forwarded-For`. What a client writes there never changes who it is.
func fuzzForwardedAddresses(_ input: [UInt8]) {
  let text = input.prefix { $0 != 0 }
  let header = input.dropFirst(text.count + 1)
  guard let range = IPRange(String(utf8: text)), let proxy = IPAddress("10.0.0.1"),
    let client = IPAddress("192.0.2.1")
  else { return }
  let proxies = TrustedProxies([range])
  _ = proxies.client(behind: proxy, forwardedFor: header).site
  guard !range.contains(client) else { return }
  precondition(proxies.client(behind: client, forwardedFor: header) == client)
  let forwarded = proxies.client(behind: proxy, forwardedFor: header + ", 192.0.2.1".utf8)
  precondition(forwarded == (range.contains(proxy) ? client : proxy))
}
