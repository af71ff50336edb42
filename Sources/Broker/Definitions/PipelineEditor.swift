package import Core
package import JSON
package import Log
import Operators
import Signals
import Subjects

/// Changes the pipelines and groups of a single server. A change completes once every run follows it, which
/// includes the runs of pipelines that name the changed ones. `SubjectPort.save` then tells when it
/// is stored.
///
/// A change that touches no `always` run and is refused completes before the call returns.
package struct PipelineEditor {
  /// What a change comes to, given the definitions as they are.
  private struct Edit {
    var subjects: [(pattern: NamePattern, settings: SubjectSettings)] = []
    var pipelines = PipelineCompiler.Compiled()
    var permits: [Name: RunPermit] = [:]
    var groups: [Name: DefinitionNode] = [:]
    /// What has to be true of each of `groups`.
    var condition: DefinitionCondition?
    /// Whether it is only checked.
    var isDryRun = false
  }

  private enum Progress {
    case mustPause([PausedRuns.Target])
    case done(restarted: [Name])
  }

  let context: LoopContext

  private var compiler: PipelineCompiler { context.broker.compiler }
  private var groupCompiler: GroupCompiler { GroupCompiler(context: context) }
  private var installer: PipelineInstaller { PipelineInstaller(context: context) }

  /// Stores a pipeline, and reports whether it is new.
  package func define(
    _ definition: JSON, as name: Name, if condition: DefinitionCondition? = nil,
    then completion: @escaping (Result<Bool, BrokerError>) -> Void
  ) {
    var isNew = false
    edit { definitions throws(BrokerError) in
      isNew = definitions[name] == nil
      let changes = try compiler.compile(definition, as: name, if: condition, among: definitions)
      return Edit(
        pipelines: changes, permits: try compiler.permits(for: changes, among: definitions))
    } then: { error in
      completion(error.map(Result.failure) ?? .success(isNew))
    }
  }

  /// Stores a group, and reports whether it is new.
  package func define(
    group name: Name, as definition: JSON, if condition: DefinitionCondition? = nil,
    then completion: @escaping (Result<Bool, BrokerError>) -> Void
  ) {
    var isNew = false
    edit { _ in
      isNew = context.broker.groups[name] == nil
      return Edit(groups: [name: DefinitionNode(definition)], condition: condition)
    } then: { error in
      completion(error.map(Result.failure) ?? .success(isNew))
    }
  }

  package func deleteGroup(
    _ name: Name, if condition: DefinitionCondition? = nil, then completion: @escaping () -> Void
  )
    throws(BrokerError)
  {
    try context.registry.withDefinitions { _ throws(BrokerError) in
      try groupCompiler.requireDeletable(name, if: condition)
      if context.storesDefinition(of: name) {
        context.subjects.edit([.remove(StateKey(definitionOfGroup: name))])
      }
      GroupInstaller(context: context).remove(name)
    }
    installer.updateSubscribers(of: [], then: completion)
  }

  /// Defines everything in a file as `PUT` would, or nothing. What the file leaves out stays as it is.
  package func load(
    _ file: Definitions, isDryRun: Bool = false, then completion: @escaping (BrokerError?) -> Void
  ) {
    edit(
      { definitions throws(BrokerError) in
        let subjects = try file.subjectSettings(
          limits: context.limits, secrets: context.broker.secrets)
        let (pipelines, permits) = try compiler.prepare(file, among: definitions)
        return Edit(
          subjects: subjects, pipelines: pipelines, permits: permits, groups: file.groups,
          isDryRun: isDryRun)
      }, then: completion)
  }

  package func delete(
    _ name: Name, if condition: DefinitionCondition? = nil, then completion: @escaping () -> Void
  ) throws(BrokerError) {
    try context.registry.withDefinitions { definitions throws(BrokerError) in
      try compiler.requireDeletable(name, if: condition, among: definitions)
      try groupCompiler.requireUnread(name)
      if context.storesDefinition(of: name) {
        context.subjects.edit([.remove(StateKey(definitionOf: name))])
      }
      installer.remove(name, from: &definitions)
    }
    installer.updateSubscribers(of: [name], then: completion)
  }

  /// Starts an `always` run again, with fresh state and a new log.
  package func restart(
    _ name: Name, from start: ReadOptions.Start, then completion: @escaping (BrokerError?) -> Void
  ) {
    whilePaused(PausedRuns(in: context), then: completion) { _, paused throws(BrokerError) in
      let stored = try context.registry.existing(name)
      guard let pipeline = stored.pipeline, pipeline.isAlways else { throw .notRestartable }
      let missing = paused.missing(among: [name])
      guard missing.isEmpty else { return .mustPause(missing) }
      stored.state.withLock { state in
        state.beginGeneration(because: .restarted)
        state.standingLog = state.standingLog.map {
          RunSupervisor(context: context).restart(
            $0, as: PipelineInstance(pipeline, named: name), from: .from(start))
        }
      }
      return .done(restarted: [name])
    }
  }

  /// Makes all of a change, or none. `draft` may be called more than once.
  private func edit(
    _ draft: @escaping (_ definitions: [Name: Pipeline]) throws(BrokerError) -> Edit,
    then completion: @escaping (BrokerError?) -> Void
  ) {
    whilePaused(PausedRuns(in: context), then: completion) {
      definitions, paused throws(BrokerError) in
      let edit = try draft(definitions)
      let groups = try groupCompiler.compile(
        edit.groups, if: edit.condition, beside: edit.pipelines, among: definitions)
      let changed = edit.pipelines.filter {
        definitions[$0.name]?.fingerprint != $0.pipeline.fingerprint
      }
      let missing = paused.missing(among: changed.map(\.name))
      guard missing.isEmpty else { return .mustPause(missing) }
      for (name, pipeline) in changed where definitions[name]?.isAlways == true {
        try compiler.requireNoLoss(of: paused.snapshot(of: name), inRunOf: name, under: pipeline)
      }
      do throws(Refusal) {
        if edit.isDryRun {
          try context.broker.subjects.withTable { table throws(Refusal) in
            try table.catalog.requireRoom(toDefine: edit.subjects.map(\.pattern))
          }
          return .done(restarted: [])
        }
        try context.subjects.editor.define(edit.subjects)
      } catch {
        throw .subject(error)
      }

      for (name, pipeline) in edit.pipelines { definitions[name] = pipeline }
      // One edit, so that a crash cannot store a pipeline without those that it names.
      context.subjects.edit(
        edit.pipelines.filter { context.storesDefinition(of: $0.name) }.map {
          .setJSON(StateKey(definitionOf: $0.name), $0.pipeline.definition.encoded)
        })
      let restarted = edit.pipelines.filter {
        installer.install($1, as: $0, permit: edit.permits[$0])
      }
      context.subjects.edit(
        groups.flatMap { GroupInstaller(context: context).install($0.record, as: $0.name) })
      return .done(restarted: restarted.map(\.name))
    }
  }

  /// Tries a change under the lock, and again after pausing the runs that it asks for.
  private func whilePaused(
    _ paused: PausedRuns, then completion: @escaping (BrokerError?) -> Void,
    _ attempt: @escaping (inout [Name: Pipeline], PausedRuns) throws(BrokerError) -> Progress
  ) {
    let progress: Progress
    do {
      progress = try context.registry.withDefinitions { definitions throws(BrokerError) in
        try attempt(&definitions, paused)
      }
    } catch {
      paused.resume()
      return completion(error)
    }
    switch progress {
    case .done(let restarted):
      paused.resume()
      installer.updateSubscribers(of: restarted) { completion(nil) }
    case .mustPause(let targets):
      paused.pause(targets) { failure in
        guard let failure else { return whilePaused(paused, then: completion, attempt) }
        paused.resume()
        completion(.subject(.unavailable(failure)))
      }
    }
  }
}
