package import Core
package import JSON
package import Operators
import Secrets

/// Definitions of subjects, pipelines and groups by name, as a `--load` file holds them.
package struct Definitions: Sendable {
  package private(set) var subjects: [NamePattern: DefinitionNode] = [:]
  package var pipelines: [Name: DefinitionNode] = [:]
  package private(set) var groups: [Name: DefinitionNode] = [:]
  /// Pipelines that a simulation starts only if it names them.
  package private(set) var dormant = TransientNames()

  package init(pipelines: [Name: JSON] = [:], dormant: TransientNames = TransientNames()) {
    self.dormant = dormant
    self.pipelines = pipelines.mapValues(DefinitionNode.init)
  }

  package init(file root: DefinitionNode) throws(DefinitionError) {
    try root.checkMembers(among: ["subjects", "pipelines", "groups"])
    for (key, node) in try root["groups"]?.members() ?? [] {
      guard let name = Name(key) else {
        throw node.error("\(key.quoted) is not a name. Use \(Name.syntax).")
      }
      groups[name] = node
    }
    try add(
      subjects: root["subjects"]?.members() ?? [], pipelines: root["pipelines"]?.members() ?? [])
  }

  /// Reads a file of definitions or of test cases. A key that is given twice would hide one of them.
  package static func root(ofMinified document: [UInt8]) throws(DefinitionError) -> DefinitionNode {
    // That is down to the members of a definition or a case. Deeper objects may be users' values.
    if let key = JSON.repeatedKey(inMinified: document, within: 3) {
      throw DefinitionError(pointer: "", message: "\(key.quoted) is given twice. Keep one of them.")
    }
    return DefinitionNode(JSON(minified: document))
  }

  /// These replace any of the same name.
  package mutating func add(
    subjects: [(key: String, node: DefinitionNode)],
    pipelines: [(key: String, node: DefinitionNode)]
  ) throws(DefinitionError) {
    for (key, node) in subjects {
      guard let pattern = NamePattern(key) else {
        throw node.error("\(key.quoted) is not a name. Use \(NamePattern.syntax).")
      }
      self.subjects[pattern] = node
    }
    for (key, node) in pipelines {
      guard let name = Name(key) else {
        throw node.error("\(key.quoted) is not a name. Use \(Name.syntax).")
      }
      self.pipelines[name] = node
    }
  }

  /// The subjects and patterns, in an order that does not depend on the file's.
  package var sortedSubjects: [(pattern: NamePattern, node: DefinitionNode)] {
    subjects.map { ($0, $1) }.sorted { $0.0.description < $1.0.description }
  }

  func subjectSettings(limits: Limits, secrets: SecretStore) throws(BrokerError)
    -> [(pattern: NamePattern, settings: SubjectSettings)]
  {
    do {
      return try sortedSubjects.map { pattern, node throws(DefinitionError) in
        (pattern, try SubjectSettings(node, limits: limits, secrets: secrets))
      }
    } catch {
      throw .invalidDefinition(error)
    }
  }

  func checkSizes(limit: Int) throws(DefinitionError) {
    for node in Array(subjects.values) + pipelines.values + groups.values
    where node.json.encoded.count > limit {
      throw node.error(
        "The definition is over the limit of \(limit.byteSizeDescription). Raise --max-definition.")
    }
  }

  /// These pipelines and all that they name, each after those that it names.
  package func inOrder(from roots: [Name]) -> [(name: Name, node: DefinitionNode)] {
    var ordered = [(Name, DefinitionNode)]()
    var seen = Set<Name>()
    var stack = roots.reversed().map { (name: $0, isExpanded: false) }
    while let (name, isExpanded) = stack.popLast() {
      guard let node = pipelines[name] else { continue }
      if isExpanded {
        ordered.append((name, node))
      } else if seen.insert(name).inserted {
        stack.append((name, true))
        stack += Self.names(in: node.json).map { ($0, false) }
      }
    }
    return ordered
  }

  /// Whatever looks like a `pipeline` source. A false alarm only changes the order.
  private static func names(in json: JSON) -> [Name] {
    let named = (json["pipeline"]?["name"] ?? json["pipeline"])?.string.flatMap(Name.init)
    return (named.map { [$0] } ?? []) + (json.array ?? json.object?.values ?? []).flatMap(names)
  }
}
