package import Core
package import JSON
package import Log
package import Operators
package import Streams
import Subjects

/// Compiles changes to definitions, and checks them against the other pipelines and the limits. It
/// changes nothing.
package struct PipelineCompiler {
  /// Pipelines in an order in which each comes after all that it names.
  package typealias Compiled = [(name: Name, pipeline: Pipeline)]

  let broker: Broker

  /// Checks a definition that is to be run without being stored.
  package func compile(_ definition: JSON) throws(DefinitionError) -> Pipeline {
    let library = Library(broker.pipelines.withDefinitions { $0 })
    let pipeline = try Pipeline(definition, limits: broker.limits, library: library)
    if let futility = pipeline.futility { throw futility }
    try pipeline.requireSecrets(in: broker.secrets)
    return pipeline
  }

  /// Compiles a definition that was accepted before, and no pipeline that names it.
  package func recompile(_ definition: JSON, as name: Name, among definitions: [Name: Pipeline])
    throws(DefinitionError) -> Pipeline
  {
    try Pipeline(definition, limits: broker.limits, library: Library(definitions, defining: name))
  }

  /// The new pipeline first, and then each that names it.
  package func compile(
    _ definition: JSON, as name: Name, if condition: DefinitionCondition?,
    among definitions: [Name: Pipeline]
  ) throws(BrokerError) -> Compiled {
    try require(condition, of: definitions[name])
    guard definitions[name] != nil || definitions.count < broker.limits.pipelines else {
      throw .tooManyPipelines
    }
    let users = definitions.filter { $1.dependencies.contains(name) }
      .sorted { $0.value.dependencies.count < $1.value.dependencies.count }
    var known = definitions
    var changes = Compiled()
    for (next, json) in [(name, definition)] + users.map({ ($0, $1.definition) }) {
      do {
        let pipeline = try recompile(json, as: next, among: known)
        if next == name { try pipeline.requireSecrets(in: broker.secrets) }
        try requireLastingDependencies(of: pipeline, named: next)
        try requireUseful(pipeline, replacing: definitions[next])
        known[next] = pipeline
        changes.append((next, pipeline))
      } catch {
        throw .invalidDefinition(next == name ? error : error.breaking(next))
      }
    }
    return changes
  }

  /// The file's pipelines and those that name them.
  package func compile(_ file: Definitions, among definitions: [Name: Pipeline])
    throws(DefinitionError) -> Compiled
  {
    var affected = file
    for (name, pipeline) in definitions
    where file.pipelines[name] == nil
      && pipeline.dependencies.contains(where: file.pipelines.keys.contains)
    {
      affected.pipelines[name] = DefinitionNode(pipeline.definition)
    }
    var known = definitions.filter { affected.pipelines[$0.key] == nil }
    var changes = Compiled()
    for (name, node) in affected.inOrder(from: affected.pipelines.keys.sorted()) {
      do {
        let library = Library(known, defining: name, awaiting: affected.pipelines.keys.contains)
        let pipeline = try Pipeline(node.json, limits: broker.limits, library: library)
        if file.pipelines[name] != nil { try pipeline.requireSecrets(in: broker.secrets) }
        try requireLastingDependencies(of: pipeline, named: name)
        try requireUseful(pipeline, replacing: definitions[name])
        changes.append((name, pipeline))
      } catch {
        guard file.pipelines[name] != nil else { throw error.breaking(name) }
        throw DefinitionError(pointer: node.pointer + error.pointer, message: error.message)
      }
      known[name] = changes.last?.pipeline
    }
    guard known.count <= max(definitions.count, broker.limits.pipelines) else {
      throw .tooMany("pipelines")
    }
    return changes
  }

  /// A permit for each pipeline that begins to have a standing run.
  package func permits(for changes: Compiled, among definitions: [Name: Pipeline])
    throws(BrokerError) -> [Name: RunPermit]
  {
    var permits: [Name: RunPermit] = [:]
    for (name, pipeline) in changes
    where pipeline.isStanding && definitions[name]?.isStanding != true {
      permits[name] = try broker.runLimiter.acquire()
    }
    return permits
  }

  /// Checks and compiles the pipelines of a file, and reports any refusal as a fault of the file.
  package func prepare(_ file: Definitions, among definitions: [Name: Pipeline])
    throws(BrokerError) -> (pipelines: Compiled, permits: [Name: RunPermit])
  {
    do throws(DefinitionError) {
      try file.checkSizes(limit: broker.limits.definition)
      let changes = try compile(file, among: definitions)
      guard let permits = try? permits(for: changes, among: definitions) else {
        throw .tooMany("runs")
      }
      return (changes, permits)
    } catch {
      throw .invalidDefinition(error)
    }
  }

  package func requireDeletable(
    _ name: Name, if condition: DefinitionCondition?, among definitions: [Name: Pipeline]
  ) throws(BrokerError) {
    try require(condition, of: definitions[name])
    guard definitions[name] != nil else { throw .unknownPipeline(name) }
    if let user = definitions.filter({ $1.dependencies.contains(name) }).keys.min() {
      throw .inUse(by: user)
    }
  }

  /// Refuses to replace an `always` run's definition if that would lose state unasked.
  package func requireNoLoss(of state: Snapshot?, inRunOf name: Name, under pipeline: Pipeline)
    throws(BrokerError)
  {
    guard pipeline.sharing?.onChange ?? .keep == .keep,
      let conflict = state.flatMap(pipeline.conflict)
    else { return }
    throw .hasState(conflict, run: name)
  }

  private func require(_ condition: DefinitionCondition?, of pipeline: Pipeline?)
    throws(BrokerError)
  {
    if condition?.holds(for: pipeline?.definition.digest) == false {
      throw .subject(.conditionFailed)
    }
  }

  /// A definition that is stored already stays acceptable, so that a file which has it still loads.
  private func requireUseful(_ pipeline: Pipeline, replacing stored: Pipeline?)
    throws(DefinitionError)
  {
    if let futility = pipeline.futility, pipeline.definition != stored?.definition {
      throw futility
    }
  }

  /// A stored pipeline that named a transient one would be invalid at the next start.
  private func requireLastingDependencies(of pipeline: Pipeline, named name: Name)
    throws(DefinitionError)
  {
    guard broker.storesDefinition(of: name),
      let other = pipeline.dependencies.filter(broker.subjects.options.transient.contains).min()
    else { return }
    throw DefinitionError(
      pointer: "",
      message:
        "The pipeline \"\(other)\" is the demo's, and is not stored. Name a copy of it instead.")
  }
}

extension DefinitionError {
  fileprivate static func tooMany(_ things: String) -> Self {
    Self(pointer: "", message: "That would be too many \(things). Raise --max-\(things).")
  }

  /// For a fault that a change causes in another pipeline.
  fileprivate func breaking(_ other: Name) -> Self {
    Self(
      pointer: "", message: "This would break the pipeline \"\(other)\", at \(pointer): \(message)")
  }
}

extension JSON {
  /// Of a pipeline's definition, as `DefinitionCondition` compares it.
  package var digest: UInt64 { Checksum(of: encoded[...]).value }
}
