import Core
import JSON
import Log
import Operators
import Subjects

extension BrokerPort {
  /// Defines everything in a file as `PUT` would, or nothing. What the file leaves out stays as it is.
  package func load(_ file: Definitions, then completion: @escaping (BrokerError?) -> Void) {
    edit(
      { [self] definitions throws(BrokerError) in
        do throws(DefinitionError) {
          return try draft(file, among: definitions)
        } catch {
          throw .invalidDefinition(error)
        }
      }, then: completion)
  }

  private func draft(_ file: Definitions, among definitions: [Name: Pipeline])
    throws(DefinitionError) -> Edit
  {
    try file.checkSizes(limit: broker.limits.definition)
    var settings: [(pattern: NamePattern, settings: SubjectSettings)] = []
    for (pattern, node) in file.subjects.sorted(by: { $0.key.description < $1.key.description }) {
      settings.append((pattern, try SubjectSettings(node, limits: broker.limits)))
    }
    let changes = try compile(file, among: definitions)
    return Edit(
      subjects: settings, pipelines: changes, permits: try permits(for: changes, among: definitions)
    )
  }

  /// The file's pipelines and those that name them, each after all that it names.
  func compile(_ file: Definitions, among definitions: [Name: Pipeline])
    throws(DefinitionError) -> [(name: Name, pipeline: Pipeline)]
  {
    var affected = file
    for (name, pipeline) in definitions
    where file.pipelines[name] == nil
      && pipeline.dependencies.contains(where: file.pipelines.keys.contains)
    {
      affected.pipelines[name] = DefinitionNode(pipeline.definition)
    }
    var known = definitions.filter { affected.pipelines[$0.key] == nil }
    var changes: [(name: Name, pipeline: Pipeline)] = []
    for (name, node) in affected.inOrder(from: affected.pipelines.keys.sorted()) {
      do {
        let library = Library(known, defining: name, awaiting: affected.pipelines.keys.contains)
        let pipeline = try Pipeline(node.json, limits: broker.limits, library: library)
        try requireLastingDependencies(of: pipeline, named: name)
        changes.append((name, pipeline))
      } catch {
        guard file.pipelines[name] != nil else { throw error.breaking(name) }
        throw DefinitionError(pointer: node.pointer + error.pointer, message: error.message)
      }
      known[name] = changes.last?.pipeline
    }
    guard known.count <= max(definitions.count, broker.limits.pipelines) else {
      throw Self.tooMany("pipelines")
    }
    return changes
  }

  func permits(
    for changes: [(name: Name, pipeline: Pipeline)], among definitions: [Name: Pipeline]
  ) throws(DefinitionError) -> [Name: RunPermit] {
    var permits: [Name: RunPermit] = [:]
    for (name, pipeline) in changes
    where pipeline.isStanding && definitions[name]?.isStanding != true {
      guard let permit = try? RunPermit(from: broker) else { throw Self.tooMany("runs") }
      permits[name] = permit
    }
    return permits
  }

  private static func tooMany(_ things: String) -> DefinitionError {
    DefinitionError(
      pointer: "", message: "That would be too many \(things). Raise --max-\(things).")
  }
}

extension DefinitionError {
  /// For a fault that a change causes in another pipeline.
  func breaking(_ other: Name) -> Self {
    Self(
      pointer: "", message: "This would break the pipeline \"\(other)\", at \(pointer): \(message)")
  }
}
