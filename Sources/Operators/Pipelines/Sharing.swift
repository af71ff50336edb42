package import Core
import JSON

/// The member `share` of a definition.
package struct Sharing: Sendable {
  package enum Connect: String, CaseIterable, Sendable {
    case auto, manual, always
  }

  /// What an edit does to an `always` run.
  package enum OnChange: String, CaseIterable, Sendable {
    /// It goes on with its state, its places and its log.
    case keep
    /// It starts afresh from the oldest retained values, in a new log.
    case rebuild
    /// It starts afresh from its places, in a new log.
    case discard
  }

  package private(set) var onChange = OnChange.keep
  package private(set) var connect = Connect.auto
  /// How many of the last values a new subscriber gets first.
  package private(set) var replay = 0
  package private(set) var log = LogSettings()

  /// `nil` for a cold pipeline.
  init?(_ node: DefinitionNode?) throws(DefinitionError) {
    guard let node, node.json != false else { return nil }
    if node.json == true { return }
    guard node.json.object != nil else { throw node.expected("true, false or an object") }
    try node.checkMembers(among: ["replay", "connect", "retain", "whenFull", "onChange"])
    connect = try node["connect"]?.choice() ?? connect
    onChange = try node["onChange"]?.choice() ?? onChange
    replay = try node["replay"]?.wholeNumber(atLeast: 0) ?? replay
    log = try LogSettings(in: node)
  }
}
