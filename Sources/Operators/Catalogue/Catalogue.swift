import Core

/// Every source and operator that a definition can name.
///
/// A build plugin generates `listings` from each type in this target that declares an `entry`, so
/// there is no list to keep by hand.
package enum Catalogue {
  enum Role: String, CaseIterable {
    case source, `operator`
  }

  static let sources = listings.compactMap { $0.type as? any Source.Type }
  static let operators = listings.compactMap { $0.type as? any Stage.Type }

  static func entries(of role: Role) -> [Entry] {
    listings.filter { $0.roles.contains(role) }.map(\.entry)
  }

  static func names(of role: Role) -> [String] { entries(of: role).flatMap(\.names) }

  /// The message for a name that cannot be used in this role, with advice on what to write instead.
  static func refusal(of name: String, as role: Role) -> String {
    if let reason = reasonNotNeeded(name) { return "\(name.quoted) is not needed: \(reason)." }
    if let advice = spelling(of: name) { return "There is no \(role) \(name.quoted). \(advice)" }
    if names(of: role == .source ? .operator : .source).contains(name) {
      return role == .source
        ? "\"\(name)\" is an operator, not a source. Put it in \"operators\"."
        : "\"\(name)\" is a source, not an operator. Use it as a \"source\"."
    }
    let advice = name.suggestion(among: names(of: role)) ?? "GET /operators lists them."
    return "There is no \(role) \(name.quoted). \(advice)"
  }

  /// How to write what Combine and its extensions have under this name.
  private static func spelling(of name: String) -> String? {
    switch name.prefix(while: { $0 != "(" }) {
    case "shareReplay": #"Give the definition the member "share": {"replay": 1}."#
    case "firstWhere": #"Give "first" a test, as in {"first": ". > 1"}."#
    case "lastWhere": #"Give "last" a test, as in {"last": ". > 1"}."#
    default: nil
    }
  }

  /// Why a part of Combine needs no operator here. Labels, as in `receive(on:)`, are ignored.
  private static func reasonNotNeeded(_ name: String) -> String? {
    switch name.prefix(while: { $0 != "(" }) {
    case "setFailureType", "eraseToAnyPublisher": "pipelines are untyped"
    case "receive", "receiveOn", "subscribe", "subscribeOn": "Weir schedules pipelines itself"
    case "Deferred", "deferred": "every publisher is deferred until it is subscribed to"
    case "sink": "the subscriber's connection is the sink"
    case "share", "multicast", "makeConnectable":
      "sharing is the definition's member \"share\""
    default: nil
    }
  }
}
