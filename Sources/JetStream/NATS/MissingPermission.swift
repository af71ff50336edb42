/// Something that NATS has not let this user do.
struct MissingPermission: Hashable, CustomStringConvertible {
  /// Subjects under these are new each time, so only a wildcard can permit them.
  private static let families = ["_INBOX.", "$JS.FC.", "weir.snapshot."]
  private static let actions = [
    "Permissions Violation for Publish to ": "publish",
    "Permissions Violation for Subscription to ": "subscribe",
  ]

  private let action: String
  private let subject: String

  /// Reads the server's error, such as `Permissions Violation for Publish to "weir.journal"`.
  init?(serverError: String) {
    let parts = serverError.split(separator: "\"").map(String.init)
    guard parts.count >= 2, let action = Self.actions[parts[0]] else { return nil }
    self.action = action
    subject = Self.families.first(where: parts[1].hasPrefix).map { $0 + ">" } ?? parts[1]
  }

  var description: String {
    "the NATS user lacks the permission to \(action) to \(subject)"
  }
}
