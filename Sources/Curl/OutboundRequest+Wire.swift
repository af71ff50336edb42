import Streams

extension OutboundRequest {
  /// A definition may not set these headers. With them it could reach another site at an allowed
  /// address, or smuggle a second request into a connection that others will use.
  private static let reservedHeaders: Set = [
    "host", "content-length", "transfer-encoding", "connection", "upgrade", "expect", "te",
  ]

  /// The headers in libcurl's syntax, in which `Name;` sends an empty header, and `Name:` suppresses
  /// one that libcurl would add.
  var headerLines: [String] {
    let given = headers.filter { !Self.reservedHeaders.contains($0.name.lowercased()) }
    let names = Set(given.map { $0.name.lowercased() })
    let all = given + defaultHeaders.filter { !names.contains($0.name.lowercased()) }
    let hasContentType = all.contains { $0.name.lowercased() == "content-type" }
    return all.map { $1.allSatisfy(\.isWhitespace) ? "\($0);" : "\($0): \($1)" }
      + (hasContentType ? ["Expect:"] : ["Expect:", "Content-Type:"])
  }

  /// Turns this into the request that follows a redirect, by the rules that browsers use.
  mutating func redirect(status: Int, isSameOrigin: Bool) {
    if !isSameOrigin { headers = [] }
    guard status == 303 ? method != "HEAD" : status < 303 && method == "POST" else { return }
    method = "GET"
    body = nil
    headers.removeAll { $0.name.lowercased().hasPrefix("content-") }
    defaultHeaders.removeAll { $0.name.lowercased().hasPrefix("content-") }
  }
}
