import Core
package import JSON
package import Operators
import Subjects

/// How one definition of a file differs from what the server has under its name.
package struct DefinitionDifference {
  private enum Kind: String {
    case subject, pipeline, group
  }

  private let kind: Kind
  private let name: String
  /// The members that differ, or `nil` if the server has no such thing.
  private let members: [String]?

  /// Subjects, pipelines and then groups, each in the order of their names.
  package static func all(between file: Definitions, and port: BrokerPort) throws(DefinitionError)
    -> [Self]
  {
    var all: [Self] = []
    let broker = port.broker
    let directory = port.subjects.directory
    for (pattern, node) in file.sortedSubjects {
      var new = try SubjectSettings(node, limits: broker.limits, secrets: broker.secrets)
      var old = directory.defaults(for: pattern)
      if let name = pattern.name {
        // A subject that is defined stays, whatever its definition says.
        new.expire = nil
        old = directory.status(of: name)?.settings
      }
      all.append(Self(.subject, pattern.description, from: old?.members, to: new.members))
    }
    for (name, node) in file.pipelines.sorted(by: { $0.key < $1.key }) {
      let old = broker.pipelines.definition(of: name)?.definition.object
      all.append(Self(.pipeline, name.description, from: old, to: node.json.object ?? [:]))
    }
    for (name, node) in file.groups.sorted(by: { $0.key < $1.key }) {
      let old = broker.groups.definition(of: name)
      var new = try GroupDefinition(node)
      // Only a new group heeds `from`.
      new.from = old?.from ?? new.from
      all.append(Self(.group, name.description, from: old?.members, to: new.members))
    }
    return all
  }

  private init(_ kind: Kind, _ name: String, from old: JSON.Object?, to new: JSON.Object) {
    self.kind = kind
    self.name = name
    members = old.map { old in
      Set(old.map(\.key) + new.map(\.key)).filter { old[$0] != new[$0] }.sorted()
    }
  }

  package var json: JSON {
    var json: JSON.Object = ["kind": .string(kind.rawValue), "name": .string(name)]
    json["action"] = members.map { $0.isEmpty ? "keep" : "update" } ?? "create"
    if let members, !members.isEmpty { json["members"] = .array(members.map(JSON.string)) }
    return .object(json)
  }
}
