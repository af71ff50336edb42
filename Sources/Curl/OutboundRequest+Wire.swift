import Streams

extension OutboundRequest {
  /// With these, a definition could reach another site at an allowed address, or slip a second
  /// request into a connection that others will use.
  private static let reservedHeaders: Set = [
    "host", "content-length", "transfer-encoding", "connection", "upgrade", "expect", "te",
  ]

  /// As libcurl takes them: `Name;` sends an empty header, and `Name:` stops one of its own.
  var headerLines: [String] {
    let given = headers.filter { !Self.reservedHeaders.contains($0.name.lowercased()) }
    let names = Set(given.map { $0.name.lowercased() })
    let all = given + defaultHeaders.filter { !names.contains($0.name.lowercased()) }
    let isTyped = all.contains { $0.name.lowercased() == "content-type" }
    return all.map { $1.allSatisfy(\.isWhitespace) ? "\($0);" : "\($0): \($1)" }
      + (isTyped ? ["Expect:"] : ["Expect:", "Content-Type:"])
  }

  /// Becomes the request that follows a redirect, as in a browser.
  mutating func redirect(status: Int, isSameOrigin: Bool) {
    if !isSameOrigin { headers = [] }
    guard status == 303 ? method != "HEAD" : status < 303 && method == "POST" else { return }
    (method, body) = ("GET", nil)
    headers.removeAll { $0.name.lowercased().hasPrefix("content-") }
    defaultHeaders.removeAll { $0.name.lowercased().hasPrefix("content-") }
  }
}
