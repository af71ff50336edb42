import Core
import JSON
import Log
import Operators
import Subjects

/// A node checks a change against the definitions that it has, and proposes it on that basis. If
/// another node's change gets in first, it checks again.
struct ClusterRegistrar: Registrar {
  private typealias Draft = (_ definitions: [Name: Pipeline]) throws(BrokerError) -> Amendment

  private static let attempts = 32

  let port: BrokerPort

  func define(
    subject pattern: NamePattern, as definition: JSON, if condition: DefinitionCondition?,
    then completion: @escaping Completion
  ) {
    amend(then: completion) { _ throws(BrokerError) in
      var amendment = try amendment(defining: [pattern: DefinitionNode(definition)])
      amendment.condition = condition
      return amendment
    }
  }

  func deleteDefaults(
    of pattern: NamePattern, if condition: DefinitionCondition?,
    then completion: @escaping Completion
  ) {
    amend(then: completion) { _ in
      var amendment = Amendment()
      amendment.subjects = [Amendment.SubjectDefinition(pattern, as: nil)]
      amendment.condition = condition
      return amendment
    }
  }

  func define(
    pipeline name: Name, as definition: JSON, if condition: DefinitionCondition?,
    then completion: @escaping Completion
  ) {
    amend(then: completion) { definitions throws(BrokerError) in
      try condition?.require(of: definitions[name])
      guard definitions[name] != nil || definitions.count < port.broker.limits.pipelines else {
        throw .tooManyPipelines
      }
      let changes = try port.compile(definition, as: name, among: definitions)
      if changes[0].pipeline.isStanding, definitions[name]?.isStanding != true {
        _ = try RunPermit(from: port.broker)
      }
      var amendment = Amendment()
      // The reply is about the last.
      amendment.pipelines = try revisions(for: changes, among: definitions).reversed()
      return amendment
    }
  }

  func deletePipeline(
    _ name: Name, if condition: DefinitionCondition?, then completion: @escaping Completion
  ) {
    amend(then: completion) { definitions throws(BrokerError) in
      try condition?.require(of: definitions[name])
      try port.requireUnused(name, among: definitions)
      var amendment = Amendment()
      amendment.pipelines = [Amendment.Revision(of: name, to: nil)]
      return amendment
    }
  }

  func load(_ file: Definitions, then completion: @escaping Completion) {
    amend(then: completion) { definitions throws(BrokerError) in
      let changes: [(name: Name, pipeline: Pipeline)]
      do throws(DefinitionError) {
        try file.checkSizes(limit: port.broker.limits.definition)
        changes = try port.compile(file, among: definitions)
        _ = try port.permits(for: changes, among: definitions)
      } catch {
        throw .invalidDefinition(error)
      }
      var amendment = try amendment(defining: file.subjects)
      amendment.pipelines = try revisions(for: changes, among: definitions, in: file)
      return amendment
    }
  }

  func restart(
    pipeline name: Name, from start: ReadOptions.Start, then completion: @escaping Completion
  ) {
    // Whoever restarts a run takes its lease, so only this node needs to know where it begins.
    port.broker.restartStarts.withLock { $0[name] = start }
    amend { result in
      port.broker.restartStarts.withLock { $0[name] = nil }
      completion(result)
    } by: { definitions throws(BrokerError) in
      guard let pipeline = definitions[name] else { throw .unknownPipeline(name) }
      guard pipeline.isAlways else { throw .notRestartable }
      var amendment = Amendment()
      amendment.pipelines = try revisions(for: [(name, pipeline)], among: definitions)
      amendment.pipelines[0].restarts = true
      return amendment
    }
  }

  func setConnected(_ isConnected: Bool, pipeline name: Name, then completion: @escaping Completion)
  {
    guard port.broker.pipeline(named: name) != nil else {
      return completion(.failure(.unknownPipeline(name)))
    }
    port.subjects.setConnected(isConnected, pipeline: name) { result in
      result == .failure(.outdated)
        ? completion(.failure(.notConnectable)) : settle(result, then: completion)
    }
  }

  private func amend(
    attempt: Int = 1, then completion: @escaping Completion, by draft: @escaping Draft
  ) {
    port.followCluster()
    let amendment: Amendment
    do {
      amendment = try port.broker.definitions.withLock { definitions throws(BrokerError) in
        var amendment = try draft(definitions)
        amendment.basis = port.broker.clusterVersion.withLock { $0 }
        return amendment
      }
    } catch {
      return completion(.failure(error))
    }
    port.subjects.amend(amendment) { result in
      guard result == .failure(.outdated), attempt < Self.attempts else {
        return settle(result, then: completion)
      }
      amend(attempt: attempt + 1, then: completion, by: draft)
    }
  }

  /// A run that has started here has its first checkpoint committed by the completion.
  private func settle(_ result: Result<Bool, Refusal>, then completion: @escaping Completion) {
    guard case .success(let existed) = result else {
      return completion(result.mapError(BrokerError.subject))
    }
    port.followCluster()
    port.updateSubscribers(of: []) { port.save(reporting: existed, to: completion) }
  }

  private func amendment(defining subjects: [NamePattern: DefinitionNode]) throws(BrokerError)
    -> Amendment
  {
    var amendment = Amendment()
    for (pattern, node) in subjects.sorted(by: { $0.key.description < $1.key.description }) {
      do throws(DefinitionError) {
        let settings = try SubjectSettings(node, limits: port.broker.limits)
        try Self.requireShareable(settings, at: node.pointer)
        amendment.subjects.append(Amendment.SubjectDefinition(pattern, as: settings))
      } catch {
        throw .invalidDefinition(error)
      }
    }
    return amendment
  }

  private func revisions(
    for changes: [(name: Name, pipeline: Pipeline)], among definitions: [Name: Pipeline],
    in file: Definitions? = nil
  ) throws(BrokerError) -> [Amendment.Revision] {
    try changes.map { name, pipeline throws(BrokerError) in
      var revision = Amendment.Revision(of: name, to: pipeline.definition.encoded)
      revision.restarts = definitions[name]?.fingerprint != pipeline.fingerprint
      if revision.restarts, definitions[name]?.isAlways == true {
        try port.requireNoLoss(ofLeasedRun: name, under: pipeline)
        let stored = port.broker.pipeline(named: name)
        revision.restarts =
          stored?.state.withLock { port.keepsRun(of: $0, under: pipeline) } != true
      }
      guard let sharing = pipeline.sharing else { return revision }
      let settings = SubjectSettings(sharing, isDurable: true)
      do throws(DefinitionError) {
        try Self.requireShareable(settings, at: (file?.pipelines[name]?.pointer ?? "") + "/share")
      } catch {
        throw .invalidDefinition(error)
      }
      (revision.log, revision.isManual) = (
        pipeline.isStanding ? settings : nil, sharing.connect == .manual
      )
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
