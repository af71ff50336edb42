package import Core
package import JSON
package import Log
import Operators
import Signals
import Streams
import Subjects

/// Changes to one node's pipelines. Each completes once every run follows the definitions, which
/// includes the runs of pipelines that name them. `SubjectPort.save` then tells when it is stored.
///
/// A change that touches no `always` run and is refused completes before the call returns.
extension BrokerPort {
  typealias Compiled = [(name: Name, pipeline: Pipeline)]

  /// What a change comes to, given the definitions as they are.
  struct Edit {
    var subjects: [(pattern: NamePattern, settings: SubjectSettings)] = []
    var pipelines: Compiled
    var permits: [Name: RunPermit]
  }

  private enum Progress {
    case mustPause([PausedRuns.Target])
    case done(restarted: [Name])
  }

  /// Stores a pipeline, and reports whether it is new.
  package func define(
    _ definition: JSON, as name: Name, if condition: DefinitionCondition? = nil,
    then completion: @escaping (Result<Bool, BrokerError>) -> Void
  ) {
    var isNew = false
    edit { [self] definitions throws(BrokerError) in
      try condition?.require(of: definitions[name])
      isNew = definitions[name] == nil
      guard !isNew || definitions.count < broker.limits.pipelines else { throw .tooManyPipelines }
      let changes = try compile(definition, as: name, among: definitions)
      // Only this one can begin to stand. Those that name it stand already, or do not.
      let needsPermit = changes[0].pipeline.isStanding && definitions[name]?.isStanding != true
      return Edit(
        pipelines: changes, permits: needsPermit ? [name: try RunPermit(from: broker)] : [:])
    } then: { error in
      completion(error.map(Result.failure) ?? .success(isNew))
    }
  }

  /// Starts an `always` run again, with fresh state and a new log.
  package func restart(
    pipeline name: Name, from start: ReadOptions.Start,
    then completion: @escaping (BrokerError?) -> Void
  ) {
    whilePaused(PausedRuns(on: self), then: completion) { [self] _, paused throws(BrokerError) in
      let stored = try existingPipeline(named: name)
      guard let pipeline = stored.pipeline, pipeline.isAlways else { throw .notRestartable }
      let missing = paused.missing(among: [name])
      guard missing.isEmpty else { return .mustPause(missing) }
      stored.state.withLock { state in
        state.beginGeneration(because: .restarted)
        state.standingLog = state.standingLog.map {
          succeed($0, with: PipelineInstance(pipeline, named: name), from: .from(start))
        }
      }
      return .done(restarted: [name])
    }
  }

  /// Makes all of a change, or none. `draft` may be called more than once.
  func edit(
    _ draft: @escaping (_ definitions: [Name: Pipeline]) throws(BrokerError) -> Edit,
    then completion: @escaping (BrokerError?) -> Void
  ) {
    whilePaused(PausedRuns(on: self), then: completion) {
      [self] definitions, paused throws(BrokerError) in
      let edit = try draft(definitions)
      let changed = edit.pipelines.filter {
        definitions[$0.name]?.fingerprint != $0.pipeline.fingerprint
      }
      let missing = paused.missing(among: changed.map(\.name))
      guard missing.isEmpty else { return .mustPause(missing) }
      for (name, pipeline) in changed where definitions[name]?.isAlways == true {
        try pipeline.requireNoLoss(of: paused.snapshot(of: name), inRunOf: name)
      }
      guard edit.subjects.isEmpty || subjects.define(edit.subjects) else {
        throw .subject(.tooManySubjects)
      }
      for (name, pipeline) in edit.pipelines { definitions[name] = pipeline }
      // One edit, so that a crash cannot store a pipeline without those that it names.
      subjects.edit { edits in
        for (name, pipeline) in edit.pipelines {
          edits.pipelines[name] = pipeline.definition.encoded
        }
      }
      let restarted = edit.pipelines.filter { install($1, as: $0, permit: edit.permits[$0]) }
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
      progress = try broker.definitions.withLock { definitions throws(BrokerError) in
        try attempt(&definitions, paused)
      }
    } catch {
      paused.resume()
      return completion(error)
    }
    switch progress {
    case .done(let restarted):
      paused.resume()
      updateSubscribers(of: restarted) { completion(nil) }
    case .mustPause(let targets):
      paused.pause(targets) { [self] failure in
        guard let failure else { return whilePaused(paused, then: completion, attempt) }
        paused.resume()
        completion(.subject(.unavailable(failure)))
      }
    }
  }
}

extension Pipeline {
  /// Refuses to take the place of an `always` run's definition if that would lose state unasked.
  func requireNoLoss(of state: Snapshot?, inRunOf name: Name) throws(BrokerError) {
    guard sharing?.onChange ?? .keep == .keep, let conflict = state.flatMap(conflict) else {
      return
    }
    throw .hasState(conflict, run: name)
  }
}

extension DefinitionCondition {
  func require(of pipeline: Pipeline?) throws(BrokerError) {
    guard holds(for: pipeline?.definition.digest) else { throw .subject(.conditionFailed) }
  }
}

extension JSON {
  /// Of a pipeline's definition, as `DefinitionCondition` compares it.
  package var digest: UInt64 { Checksum(of: encoded[...]).value }
}
