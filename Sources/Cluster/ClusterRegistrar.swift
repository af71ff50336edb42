import Broker
import Core
import JSON
import Log
import Operators
import Signals
import Subjects
import Users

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
      _ = try port.groupCompiler.compile([:], beside: changes, among: definitions)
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
      try port.groupCompiler.requireUnread(name)
      return DefinitionChange(pipelines: [.init(name: name, definition: nil)])
    }
  }

  func define(
    group name: Name, as definition: JSON, if condition: DefinitionCondition?,
    then completion: @escaping Registrar.Completion
  ) {
    propose(then: completion) { definitions throws(BrokerError) in
      let groups = try port.groupCompiler.compile(
        [name: DefinitionNode(definition)], if: condition, beside: [], among: definitions)
      return DefinitionChange(pipelines: Self.revisions(for: groups))
    }
  }

  func deleteGroup(
    _ name: Name, if condition: DefinitionCondition?,
    then completion: @escaping Registrar.Completion
  ) {
    propose(then: completion) { _ throws(BrokerError) in
      try port.groupCompiler.requireDeletable(name, if: condition)
      return DefinitionChange(pipelines: [.init(name: Name(ofGroup: name), definition: nil)])
    }
  }

  func setRevocation(
    of user: UserID, to time: Timestamp?, then completion: @escaping Registrar.Completion
  ) {
    node.propose(.editState([StateEdit(revoking: user, at: time)]), from: port.loop) {
      completion($0.mapError(BrokerError.subject))
    }
  }

  func load(_ file: Definitions, then completion: @escaping Registrar.Completion) {
    propose(then: completion, by: draft(loading: file))
  }

  /// The state of a run is checked as it was last committed, so no run has to stop.
  func check(_ file: Definitions, then completion: @escaping (BrokerError?) -> Void) {
    node.catchUpPipelines(on: port)
    do throws(BrokerError) {
      let change = try port.broker.pipelines.withDefinitions { definitions throws(BrokerError) in
        try draft(loading: file)(definitions)
      }
      try requireRoom(for: change)
    } catch {
      return completion(error)
    }
    completion(nil)
  }

  private func draft(loading file: Definitions) -> Draft {
    { definitions throws(BrokerError) in
      let changes = try compiler.prepare(file, among: definitions).pipelines
      let groups = try port.groupCompiler.compile(file.groups, beside: changes, among: definitions)
      return DefinitionChange(
        subjects: try file.sortedSubjects.map(definition),
        pipelines: try revisions(for: changes, among: definitions) + Self.revisions(for: groups))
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

  private func propose(then completion: @escaping Registrar.Completion, by draft: @escaping Draft) {
    let stopper = RunStopper(of: node, on: port.loop)
    propose(draft, stoppingRunsBy: stopper) { result in
      stopper.resume(afterEdit: (try? result.get()) != nil) { completion(result) }
    }
  }

  private func propose(
    _ draft: @escaping Draft, stoppingRunsBy stopper: RunStopper, attempt: Int = 1,
    then completion: @escaping Registrar.Completion
  ) {
    func tryAgain() {
      guard attempt < Self.maxAttempts else { return completion(.failure(.subject(.outdated))) }
      propose(draft, stoppingRunsBy: stopper, attempt: attempt + 1, then: completion)
    }
    node.catchUpPipelines(on: port)
    // Before the draft, so that a run which has stopped by now has no later checkpoint than it sees.
    let leases = node.withLog(\.state.pipelines.shared.leases)
    var change: DefinitionChange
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
    for (index, revision) in change.pipelines.enumerated() where revision.definition != nil {
      guard revision.restarts || revision.editsRun, let lease = leases[revision.name],
        lease.isRunningAlways
      else { continue }
      change.pipelines[index].term = lease.term
    }

    let running = stopper.runsToStop(for: change, among: leases)
    guard running.isEmpty else {
      return stopper.stop(running) { refusal in
        if let refusal { completion(.failure(.subject(refusal))) } else { tryAgain() }
      }
    }
    node.propose(.define(change), from: port.loop) { result in
      result == .failure(.outdated) ? tryAgain() : settle(result, then: completion)
    }
  }

  private func requireRoom(for change: DefinitionChange) throws(BrokerError) {
    let patterns = change.subjects.filter { $0.settings != nil }.map(\.pattern)
    let addsSubject = node.withLog { log in
      log.budget.isSnapshotLarge
        && patterns.contains { $0.name.map { log.table.catalog.established($0) == nil } == true }
    }
    if addsSubject { throw .subject(.unavailable(.snapshotIsFull)) }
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
      let settings = try SubjectSettings(
        node, limits: port.broker.limits, secrets: port.broker.secrets)
      try Self.requireDurable(settings, at: node.pointer)
      return DefinitionChange.SubjectDefinition(pattern: pattern, settings: settings)
    } catch {
      throw .invalidDefinition(error)
    }
  }

  private func revisions(
    for changes: PipelineCompiler.Compiled, among definitions: [Name: Pipeline]
  ) throws(BrokerError) -> [DefinitionChange.PipelineRevision] {
    try changes.map { name, pipeline throws(BrokerError) in
      var revision = DefinitionChange.PipelineRevision(
        name: name, definition: pipeline.definition.encoded)
      revision.restarts = definitions[name]?.fingerprint != pipeline.fingerprint
      if revision.restarts, definitions[name]?.isAlways == true {
        // Once the run has stopped, this is done again with the last commit that it made.
        let state = node.withLog { $0.state.pipelines.checkpoint(of: name) }?.state
        try compiler.requireNoLoss(of: state, inRunOf: name, under: pipeline)
        revision.editsRun = port.installer.keepsRun(of: name, under: pipeline)
        revision.restarts = !revision.editsRun
      }
      guard let sharing = pipeline.sharing else { return revision }
      revision.log = pipeline.isStanding ? SubjectSettings(sharing, isDurable: true) : nil
      revision.isManual = sharing.connect == .manual
      return revision
    }
  }

  private static func revisions(for groups: GroupCompiler.Compiled) -> [DefinitionChange
    .PipelineRevision]
  {
    groups.map { name, record, isNew in
      DefinitionChange.PipelineRevision(
        name: Name(ofGroup: name), definition: record.stored.encoded, restarts: isNew,
        log: GroupInstaller.logSettings(isDurable: true))
    }
  }

  private static func requireDurable(_ settings: SubjectSettings, at pointer: String)
    throws(DefinitionError)
  {
    if !settings.isDurable {
      throw DefinitionError(
        pointer: pointer + "/durable",
        message: "In a cluster every value goes through NATS, and so is durable. Leave this out.")
    }
  }
}
