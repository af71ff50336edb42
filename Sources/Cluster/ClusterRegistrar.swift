import Broker
import Core
import JSON
import Log
import Operators
import Signals
import Subjects

/// Changes definitions in a cluster. A node checks a change against the definitions that it has, and
/// proposes it on that basis. If another node's change gets in first, it checks again.
struct ClusterRegistrar: Registrar {
  private typealias Draft = (_ definitions: [Name: Pipeline]) throws(BrokerError) ->
    DefinitionChange

  private static let maxAttempts = 32

  let node: ClusterNode
  let port: BrokerPort

  private var compiler: PipelineCompiler { port.broker.compiler }

  func define(
    subject pattern: NamePattern, as definition: JSON, if condition: DefinitionCondition?,
    then completion: @escaping Registrar.Completion
  ) {
    propose(then: completion) { _ throws(BrokerError) in
      DefinitionChange(
        subjects: [try self.definition(of: pattern, as: DefinitionNode(definition))],
        condition: condition)
    }
  }

  func deleteDefaults(
    of pattern: NamePattern, if condition: DefinitionCondition?,
    then completion: @escaping Registrar.Completion
  ) {
    propose(then: completion) { _ in
      DefinitionChange(subjects: [.init(pattern: pattern, settings: nil)], condition: condition)
    }
  }

  func define(
    pipeline name: Name, as definition: JSON, if condition: DefinitionCondition?,
    then completion: @escaping Registrar.Completion
  ) {
    propose(then: completion) { definitions throws(BrokerError) in
      let changes = try compiler.compile(definition, as: name, if: condition, among: definitions)
      _ = try compiler.permits(for: changes, among: definitions)
      // The reply is about the last.
      return DefinitionChange(pipelines: try revisions(for: changes, among: definitions).reversed())
    }
  }

  func deletePipeline(
    _ name: Name, if condition: DefinitionCondition?,
    then completion: @escaping Registrar.Completion
  ) {
    propose(then: completion) { definitions throws(BrokerError) in
      try compiler.requireDeletable(name, if: condition, among: definitions)
      return DefinitionChange(pipelines: [.init(name: name, definition: nil)])
    }
  }

  func load(_ file: Definitions, then completion: @escaping Registrar.Completion) {
    propose(then: completion) { definitions throws(BrokerError) in
      let changes = try compiler.prepare(file, among: definitions).pipelines
      return DefinitionChange(
        subjects: try file.sortedSubjects.map(definition),
        pipelines: try revisions(for: changes, among: definitions, in: file))
    }
  }

  func restart(
    pipeline name: Name, from start: ReadOptions.Start,
    then completion: @escaping Registrar.Completion
  ) {
    node.follower.setRestart(of: name, from: start)
    propose { result in
      node.follower.setRestart(of: name, from: nil)
      completion(result)
    } by: { definitions throws(BrokerError) in
      guard let pipeline = definitions[name] else { throw .unknownPipeline(name) }
      guard pipeline.isAlways else { throw .notRestartable }
      var change = DefinitionChange(
        pipelines: try revisions(for: [(name, pipeline)], among: definitions))
      change.pipelines[0].restarts = true
      return change
    }
  }

  func setConnected(
    _ isConnected: Bool, pipeline name: Name, then completion: @escaping Registrar.Completion
  ) {
    guard port.broker.pipelines.definition(of: name) != nil else {
      return completion(.failure(.unknownPipeline(name)))
    }
    node.propose(.connect(name, isConnected), from: port.loop) { result in
      guard result != .failure(.outdated) else { return completion(.failure(.notConnectable)) }
      settle(result, then: completion)
    }
  }

  private func propose(
    attempt: Int = 1, then completion: @escaping Registrar.Completion, by draft: @escaping Draft
  ) {
    node.catchUpPipelines(on: port)
    let change: DefinitionChange
    do throws(BrokerError) {
      change = try port.broker.pipelines.withDefinitions { definitions throws(BrokerError) in
        var change = try draft(definitions)
        change.baseVersion = node.follower.version
        return change
      }
      try requireRoom(for: change)
    } catch {
      return completion(.failure(error))
    }
    node.propose(.define(change), from: port.loop) { result in
      guard result == .failure(.outdated), attempt < Self.maxAttempts else {
        return settle(result, then: completion)
      }
      propose(attempt: attempt + 1, then: completion, by: draft)
    }
  }

  private func requireRoom(for change: DefinitionChange) throws(BrokerError) {
    let patterns = change.subjects.filter { $0.settings != nil }.map(\.pattern)
    do throws(Refusal) {
      try node.hub.withTable { table throws(Refusal) in
        try table.catalog.requireRoom(toDefine: patterns)
      }
    } catch {
      throw .subject(error)
    }
  }

  /// A run that has started here has its first checkpoint committed by the completion.
  private func settle(
    _ result: Result<Bool, Refusal>, then completion: @escaping Registrar.Completion
  ) {
    guard case .success(let existed) = result else {
      return completion(result.mapError(BrokerError.subject))
    }
    node.catchUpPipelines(on: port)
    port.installer.updateSubscribers(of: []) { port.save(reporting: existed, to: completion) }
  }

  private func definition(of pattern: NamePattern, as node: DefinitionNode) throws(BrokerError)
    -> DefinitionChange.SubjectDefinition
  {
    do {
      let settings = try SubjectSettings(node, limits: port.broker.limits)
      try Self.requireShareable(settings, at: node.pointer)
      return DefinitionChange.SubjectDefinition(pattern: pattern, settings: settings)
    } catch {
      throw .invalidDefinition(error)
    }
  }

  private func revisions(
    for changes: PipelineCompiler.Compiled, among definitions: [Name: Pipeline],
    in file: Definitions? = nil
  ) throws(BrokerError) -> [DefinitionChange.PipelineRevision] {
    try changes.map { name, pipeline throws(BrokerError) in
      var revision = DefinitionChange.PipelineRevision(
        name: name, definition: pipeline.definition.encoded)
      revision.restarts = definitions[name]?.fingerprint != pipeline.fingerprint
      if revision.restarts, definitions[name]?.isAlways == true {
        // Another node may have the run, so this goes by its last commit.
        let state = node.withLog { $0.state.pipelines.checkpoint(of: name) }?.state
        try compiler.requireNoLoss(of: state, inRunOf: name, under: pipeline)
        revision.editsRun = port.installer.keepsRun(of: name, under: pipeline)
        revision.restarts = !revision.editsRun
      }
      guard let sharing = pipeline.sharing else { return revision }
      let settings = SubjectSettings(sharing, isDurable: true)
      do throws(DefinitionError) {
        try Self.requireShareable(settings, at: (file?.pipelines[name]?.pointer ?? "") + "/share")
      } catch {
        throw .invalidDefinition(error)
      }
      revision.log = pipeline.isStanding ? settings : nil
      revision.isManual = sharing.connect == .manual
      return revision
    }
  }

  private static func requireShareable(_ settings: SubjectSettings, at pointer: String)
    throws(DefinitionError)
  {
    if settings.whenFull == .block {
      throw DefinitionError(
        pointer: pointer + "/whenFull",
        message:
          "In a cluster nothing can block, since no node knows how far the others' readers are. Use \"dropOldest\"."
      )
    }
    if !settings.isDurable {
      throw DefinitionError(
        pointer: pointer + "/durable",
        message: "In a cluster every value goes through NATS, and so is durable. Leave this out.")
    }
  }
}
