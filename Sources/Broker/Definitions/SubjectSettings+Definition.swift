package import Core
package import JSON
package import Operators
package import Secrets

/// A subject's settings to and from their JSON.
extension SubjectSettings {
  private enum KindName: String, CaseIterable {
    case passthrough, currentValue, replay, future
  }

  package init(_ root: DefinitionNode, limits: Limits, secrets: SecretStore) throws(DefinitionError)
  {
    try root.checkMembers(among: [
      "kind", "initial", "count", "retain", "whenFull", "durable", "expire", "type", "verify",
      "presence",
    ])
    self.init()
    let log = try LogSettings(in: root)
    retention = log.retention
    whenFull = log.whenFull
    let room = whenFull.blocks ? min(limits.value, retention.bytes) : limits.value
    kind = try Self.kind(in: root, maxInitial: room)
    isDurable = try root["durable"]?.bool() ?? isDurable
    hasPresence = try root["presence"]?.bool() ?? hasPresence
    if let node = root["expire"] { expire = try node.durationOrNull() }
    type = try Self.type(in: root)
    try root["initial"]?.refuseSecrets()
    if let node = root["verify"], !node.json.isNull {
      _ = try Verification(node, requiringSecretsIn: secrets)
      verify = node.json.encoded
    }
  }

  /// The name, then every setting.
  package func members(named name: String) -> JSON.Object {
    JSON.Object([("name", .string(name))] + members.map { ($0.key, $0.value) })
  }

  package var members: JSON.Object {
    func json(_ interval: Interval?) -> JSON { interval.map { .string($0.description) } ?? .null }
    var members = JSON.Object()
    func add(_ kind: KindName) { members["kind"] = .string(kind.rawValue) }
    switch kind {
    case .passthrough: add(.passthrough)
    case .future: add(.future)
    case .currentValue(let initial):
      add(.currentValue)
      members["initial"] = initial.map(JSON.init(minified:))
    case .replay(let count):
      add(.replay)
      members["count"] = JSON(count)
    }
    members["retain"] = [
      "values": JSON(retention.values), "bytes": JSON(retention.bytes), "age": json(retention.age),
    ]
    members["whenFull"] = .string(whenFull.rawValue)
    members["durable"] = .bool(isDurable)
    members["expire"] = json(expire)
    members["type"] = type.map(JSON.init(minified:))
    members["verify"] = verify.map(JSON.init(minified:))
    if hasPresence { members["presence"] = true }
    return members
  }

  private static func type(in root: DefinitionNode) throws(DefinitionError) -> [UInt8]? {
    guard let node = root["type"], !node.json.isNull else { return nil }
    let type = try node.valueType()
    if let initial = root["initial"] {
      do { try type.check(initial.json) } catch {
        throw initial.error("The initial value does not have the subject's type. \(error.message)")
      }
    }
    return node.json.encoded
  }

  private static func kind(in root: DefinitionNode, maxInitial: Int) throws(DefinitionError) -> Kind
  {
    let name = try root["kind"]?.choice(of: KindName.self) ?? .passthrough
    for (member, owner) in [("initial", KindName.currentValue), ("count", .replay)]
    where name != owner {
      if let node = root[member] {
        throw node.error(
          "\"\(member)\" needs \"kind\": \"\(owner.rawValue)\". Set that, or leave it out.")
      }
    }
    switch name {
    case .passthrough: return .passthrough
    case .future: return .future
    case .replay: return .replay(count: try root["count"]?.wholeNumber(atLeast: 0) ?? 1)
    case .currentValue:
      guard let node = root["initial"] else { return .currentValue(initial: nil) }
      let initial = node.json.encoded
      guard initial.count <= maxInitial else {
        throw node.error(
          "The initial value is over the \(maxInitial.byteSizeDescription) that fit here.")
      }
      return .currentValue(initial: initial)
    }
  }
}
