/// A host that pipelines may call: on one port, or on any.
package struct AllowedHost: Sendable {
  private let host: String
  private let port: Int?

  /// Reads `HOST` or `HOST:PORT`, with the parser that reads the URLs. IPv6 goes in brackets.
  package init?(_ text: String) {
    guard !text.contains(where: "/\\?#@*%".contains), text.last != ":",
      let location = Location("http://\(text)")
    else { return nil }
    host = location.origin.host
    port = location.hasPort ? location.origin.port : nil
  }

  func admits(_ origin: Location.Origin) -> Bool {
    origin.host == host && (port == nil || origin.port == port)
  }
}
