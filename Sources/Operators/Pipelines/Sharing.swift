package import Core
import JSON

/// The member `share` of a definition, which makes all subscribers read the log of one run.
package struct Sharing: Sendable {
  /// When the run starts: with its first subscriber, on request, or as soon as it is defined. Only
  /// an `always` run is durable.
  package enum Connect: String, CaseIterable, Sendable {
    case auto, manual, always
  }

  /// What an edit does to an `always` run.
  package enum OnChange: String, CaseIterable, Sendable {
    /// It continues with its state, its read positions and its log.
    case keep
    /// It starts with fresh state from the oldest retained values, in a new log.
    case rebuild
    /// It starts with fresh state from its read positions, in a new log.
    case discard
  }

  package private(set) var onChange = OnChange.keep
  package private(set) var connect = Connect.auto
  /// How many of the last values a new subscriber gets first.
  package private(set) var replay = 0
  /// The retention of the run's log.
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
