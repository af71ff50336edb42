/// Who may use a server.
package struct AccessPolicy: Sendable {
  package enum Mode: Sendable {
    /// Anyone on this machine, but no web page from elsewhere and nothing that a proxy passes on.
    case loopback
    /// Whoever has this admin token.
    case token(String)
    case open
  }

  let mode: Mode
  /// The origins allowed besides the server's own and loopback ones. `*` is all of them.
  let origins: Set<String>
  let log: @Sendable (String) -> Void

  package init(_ mode: Mode, origins: [String], log: @escaping @Sendable (String) -> Void) {
    self.mode = mode
    self.origins = if case .open = mode { ["*"] } else { Set(origins.map { $0.lowercased() }) }
    self.log = log
  }
}
