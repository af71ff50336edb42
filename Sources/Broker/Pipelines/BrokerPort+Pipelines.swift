package import Core
package import JSON
package import Log
package import Operators
import Signals
import Subjects

extension BrokerPort {
  /// Checks a definition that is to be run without being stored.
  package func compile(_ definition: JSON) throws(DefinitionError) -> Pipeline {
    try Pipeline(
      definition, limits: broker.limits, library: Library(broker.definitions.withLock { $0 }))
  }

  /// Defines a pipeline as a store held it. That is kept even if it is over the limits on counts.
  func restore(_ definition: JSON, as name: Name, from saved: SavedRun?) throws(DefinitionError) {
    try broker.definitions.withLock { definitions throws(DefinitionError) in
      let pipeline = try Pipeline(
        definition, limits: broker.limits, library: Library(definitions, defining: name))
      definitions[name] = pipeline
      let permit = pipeline.isStanding ? RunPermit(exceeding: broker) : nil
      _ = install(pipeline, as: name, permit: permit, from: saved.map(RunHistory.store))
    }
  }

  package func deletePipeline(
    _ name: Name, if condition: DefinitionCondition? = nil, then completion: @escaping () -> Void
  )
    throws(BrokerError)
  {
    try broker.definitions.withLock { definitions throws(BrokerError) in
      try condition?.require(of: definitions[name])
      try requireUnused(name, among: definitions)
      subjects.edit { $0.pipelines.updateValue(nil, forKey: name) }
      remove(name, from: &definitions)
    }
    updateSubscribers(of: [name], then: completion)
  }

  func requireUnused(_ name: Name, among definitions: [Name: Pipeline]) throws(BrokerError) {
    guard definitions[name] != nil else { throw .unknownPipeline(name) }
    if let user = definitions.filter({ $1.dependencies.contains(name) }).keys.min() {
      throw .inUse(by: user)
    }
  }

  func remove(_ name: Name, from definitions: inout [Name: Pipeline]) {
    definitions[name] = nil
    broker.pipelines.withLock { $0.removeValue(forKey: name) }?.state.withLock { state in
      state.pipeline = nil
      state.retireLogs()
    }
  }

  package func status(ofPipeline name: Name) -> PipelineStatus? {
    broker.pipeline(named: name)?.status
  }

  /// In no order.
  package var pipelineNames: some Sequence<Name> { broker.pipelines.withLock { $0 }.keys }

  package var pipelineDefinitions: [Name: JSON] {
    broker.definitions.withLock { $0 }.mapValues(\.definition)
  }

  /// The new pipeline, and then each that names it, after all that it names in turn.
  func compile(
    _ definition: JSON, as name: Name, among definitions: [Name: Pipeline]
  ) throws(BrokerError) -> Compiled {
    let users = definitions.filter { $1.dependencies.contains(name) }
      .sorted { $0.value.dependencies.count < $1.value.dependencies.count }
    var (known, changes) = (definitions, [(Name, Pipeline)]())
    for (next, json) in [(name, definition)] + users.map({ ($0, $1.definition) }) {
      do {
        let pipeline = try Pipeline(
          json, limits: broker.limits, library: Library(known, defining: next))
        try requireLastingDependencies(of: pipeline, named: next)
        known[next] = pipeline
        changes.append((next, pipeline))
      } catch {
        throw .invalidDefinition(next == name ? error : error.breaking(next))
      }
    }
    return changes
  }

  /// Returns whether the pipeline's subscribers have to start again.
  func install(
    _ pipeline: Pipeline, as name: Name, permit: RunPermit?, from history: RunHistory? = nil
  ) -> Bool {
    let stored = broker.pipeline(named: name) ?? StoredPipeline(named: name, in: broker)
    defer { broker.pipelines.withLock { $0[name] = stored } }
    return stored.state.withLock { state in
      let old = state.pipeline
      var keepsRun = keepsRun(of: state, under: pipeline)
      if case .lease(let tenure) = history {
        keepsRun = old?.isAlways == true && tenure.lease.log == state.standingLog?.subject
      }
      state.pipeline = pipeline
      state.status.definition = pipeline.definition
      guard old?.fingerprint != pipeline.fingerprint else { return false }
      if keepsRun {
        keepRun(in: &state, of: stored)
        return false
      }
      state.beginGeneration(because: .redefined)
      replaceLogs(in: &state, of: stored, formerly: old, permit: permit, from: history)
      return true
    }
  }

  /// Mail is read in order, so by the completion every loop has also done what was posted before.
  func updateSubscribers(of names: [Name], then completion: @escaping () -> Void) {
    ask(broker.ports.withLock { $0 }) { port in
      for feed in names.flatMap({ port.pipelineFeeds[$0] ?? [] }) { feed.followDefinition() }
    } then: { _ in
      completion()
    }
  }
}
