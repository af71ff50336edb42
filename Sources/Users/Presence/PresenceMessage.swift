/// What a server tells all others about presence. Any of these may be lost.
package enum PresenceMessage: Hashable, Sendable {
  case report(PresenceReport)
  /// Asks a server for its whole state, or every server if it names none.
  case request(server: UInt64?)
}

/// Changes on one server. With none, it only shows that the server is alive.
package struct PresenceReport: Hashable, Sendable {
  package let server: UInt64
  /// Counts the server's reports, so that others notice a loss.
  package let number: UInt64
  package let changes: [PresenceChange]
  /// A server's whole state is sent as consecutive reports. These mark the first and the last.
  package let beginsState: Bool
  package let endsState: Bool

  package init(
    server: UInt64, number: UInt64, changes: [PresenceChange], beginsState: Bool, endsState: Bool
  ) {
    self.server = server
    self.number = number
    self.changes = changes
    self.beginsState = beginsState
    self.endsState = endsState
  }
}
