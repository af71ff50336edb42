import Core
import JSON
package import Log
import Operators
import Subjects

/// A stored pipeline that cannot be compiled, as under lower limits than it was defined with.
package struct RestoreError: Error, CustomStringConvertible {
  /// A pipeline, or a group by its private name.
  let name: Name
  let cause: DefinitionError

  package var description: String {
    "its \(name.group.map { "group \($0)" } ?? "pipeline \(name)") is not valid now, at \(cause.pointer.quoted): \(cause.message)"
  }
}

/// What a store held of an `always` run.
struct SavedRun {
  let log: Name
  let hasEnded: Bool
  let checkpoint: Checkpoint
}

/// Brings a single server's pipelines and groups back from its store, before any loop is running.
package struct PipelineRestorer {
  private let ports: [BrokerPort]

  /// The runs are dealt out to these ports.
  package init(on ports: [BrokerPort]) { self.ports = ports }

  /// The hub must have been made from the same contents. The runs do nothing until the result is
  /// called, so that definitions can be loaded first.
  ///
  /// - Parameter repairs: What is about to be loaded, and stands in for a pipeline that is not valid.
  package func restore(_ contents: Contents, repairs: Definitions? = nil) throws(RestoreError)
    -> @Sendable () -> Void
  {
    let saved = savedRuns(in: contents)
    let definitions = Definitions(pipelines: contents.state.pipelineDefinitions)
    let ordered = definitions.inOrder(from: definitions.pipelines.keys.sorted())
    for (index, (name, node)) in ordered.enumerated() {
      let port = ports[index % ports.count]
      do {
        try restore(node.json, as: name, from: saved[name], on: port)
      } catch {
        guard let repair = repairs?.pipelines[name],
          (try? restore(repair.json, as: name, from: saved[name], on: port)) != nil
        else { throw RestoreError(name: name, cause: error) }
      }
    }
    try restoreGroups(from: contents.state)
    deleteUnusedLogs(of: contents)
    ports[0].subjects.finishRestoring()

    // A loop reads its mail before it does its first job.
    let runs = ports[0].broker.pipelines.sharedLogs.compactMap(\.run)
    for run in runs { run.send { $0.pauseAtStart() } }
    return { for run in runs { run.send { $0.resume() } } }
  }

  /// A redefinition that was cut short leaves two logs, of which the later counts.
  private func savedRuns(in contents: Contents) -> [Name: SavedRun] {
    contents.logs.map(\.state).reduce(into: [:]) { saved, log in
      guard log.name.isPrivate, let checkpoint = Checkpoint(of: log.name, in: contents.state) else {
        return
      }
      saved[checkpoint.pipeline] = SavedRun(
        log: log.name, hasEnded: log.ending != nil, checkpoint: checkpoint)
    }
  }

  /// A stored pipeline is kept even if it is over the limits on counts.
  private func restore(
    _ definition: JSON, as name: Name, from saved: SavedRun?, on port: BrokerPort
  )
    throws(DefinitionError)
  {
    let broker = port.broker
    try broker.pipelines.withDefinitions { definitions throws(DefinitionError) in
      let pipeline = try broker.compiler.recompile(definition, as: name, among: definitions)
      definitions[name] = pipeline
      let permit = pipeline.isStanding ? broker.runLimiter.acquireBeyondLimit() : nil
      _ = port.installer.install(
        pipeline, as: name, permit: permit, from: saved.map(RunHistory.store))
    }
  }

  private func restoreGroups(from state: KeyedState) throws(RestoreError) {
    for (index, (name, json)) in state.groupRecords.sorted(by: { $0.key < $1.key }).enumerated() {
      guard let record = GroupRecord(stored: json), record.log != nil else {
        throw RestoreError(
          name: Name(ofGroup: name), cause: DefinitionError(pointer: "", message: "It is damaged."))
      }
      ports[index % ports.count].groupInstaller.restore(record, as: name, from: state)
    }
  }

  private func deleteUnusedLogs(of contents: Contents) {
    let registry = ports[0].broker.pipelines
    let failureLogs = registry.withDefinitions { $0.filter(\.value.isAlways).keys }
      .map(Name.init(failuresOf:))
    let used = Set(
      registry.sharedLogs.map(\.subject) + failureLogs
        + ports[0].broker.groups.all.compactMap(\.record.log))
    for name in contents.logs.map(\.state.name) where name.isPrivate && !used.contains(name) {
      ports[0].subjects.submit(Change(deletingLog: name)) { _ in }
    }
  }
}
