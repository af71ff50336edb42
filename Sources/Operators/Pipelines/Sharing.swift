package import Core
import JSON

/// The member `share` of a definition.
package struct Sharing: Sendable {
  package enum Connect: String, CaseIterable, Sendable {
    case auto, manual, always
  }

  package private(set) var connect = Connect.auto
  /// How many of the last values a new subscriber gets first.
  package private(set) var replay = 0
  package private(set) var log = LogSettings()

  /// `nil` for a cold pipeline.
  init?(_ node: DefinitionNode?) throws(DefinitionError) {
    guard let node, node.json != false else { return nil }
    if node.json == true { return }
    guard node.json.object != nil else { throw node.expected("true, false or an object") }
    try node.checkMembers(among: ["replay", "connect", "retain", "whenFull"])
    connect = try node["connect"]?.choice() ?? connect
    replay = try node["replay"]?.wholeNumber(atLeast: 0) ?? replay
    log = try LogSettings(in: node)
  }
}
