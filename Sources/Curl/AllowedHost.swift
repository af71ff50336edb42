/// A host that pipelines may call, on one port or on any.
package struct AllowedHost: Sendable {
  private let host: String
  private let port: Int?

  /// Reads `HOST` or `HOST:PORT`, with an IPv6 address in brackets. It uses the same parser as the
  /// URLs that it is compared with, so the two cannot disagree about a host.
  package init?(_ text: String) {
    guard !text.contains(where: "/\\?#@*%".contains), text.last != ":",
      let url = ParsedURL("http://\(text)")
    else { return nil }
    host = url.origin.host
    port = url.hasPort ? url.origin.port : nil
  }

  func allows(_ origin: ParsedURL.Origin) -> Bool {
    origin.host == host && (port == nil || origin.port == port)
  }
}
