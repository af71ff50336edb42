import Core
import JSON
package import Log
import Operators
import Streams
import Subjects

/// A stored pipeline that cannot be compiled, as under lower limits than it was defined with.
package struct RestoreError: Error, CustomStringConvertible {
  let pipeline: Name
  let cause: DefinitionError

  package var description: String {
    "its pipeline \(pipeline) is not valid now, at \(cause.pointer.quoted): \(cause.message)"
  }
}

/// What a store held of an `always` run.
struct SavedRun {
  let log: Contents.StoredLog
  let checkpoint: Checkpoint
}

extension BrokerPort {
  /// Takes over what the store held, and deals the runs out to the ports. No loop may be running.
  /// The runs do nothing until the result is called, so that definitions can be loaded first.
  ///
  /// - Parameter repairs: What is about to be loaded, and stands in for a pipeline that is not valid.
  package static func restore(
    _ contents: Contents, on ports: [BrokerPort], repairs: Definitions? = nil
  ) throws(RestoreError) -> @Sendable () -> Void {
    let subjects = ports[0].subjects
    subjects.restore(contents)
    // A redefinition that was cut short leaves two logs, of which the later counts.
    var saved: [Name: SavedRun] = [:]
    for log in contents.logs {
      guard let checkpoint = contents.checkpoints[log.state.incarnation] else { continue }
      saved[checkpoint.pipeline] = SavedRun(log: log, checkpoint: checkpoint)
    }
    let definitions = Definitions(pipelines: contents.pipelines.mapValues(JSON.init(minified:)))
    let ordered = definitions.inOrder(from: contents.pipelines.keys.sorted())
    for (index, (name, node)) in ordered.enumerated() {
      let port = ports[index % ports.count]
      do {
        try port.restore(node.json, as: name, from: saved[name])
      } catch {
        guard let repair = repairs?.pipelines[name],
          (try? port.restore(repair.json, as: name, from: saved[name])) != nil
        else { throw RestoreError(pipeline: name, cause: error) }
      }
    }
    let broker = ports[0].broker
    let failureLogs = broker.definitions.withLock { $0.filter(\.value.isAlways).keys }
      .map(Name.init(failuresOf:))
    let used = Set(broker.sharedLogs.map(\.subject) + failureLogs)
    for log in contents.logs where log.state.name.isPrivate && !used.contains(log.state.name) {
      subjects.submit(Change(to: log.state.name, ending: .deleted)) { _ in }
    }
    subjects.trim()
    // A loop reads its mail before it does its first job.
    let runs = broker.sharedLogs.compactMap(\.run)
    for run in runs { run.send { $0.pauseAtStart() } }
    return { for run in runs { run.send { $0.resume() } } }
  }

  /// Refuses what clients have sent and is not being stored yet, stops the shared runs, and stores
  /// all that they have done.
  package func shutDown(then completion: @escaping () -> Void) {
    subjects.refuseClients()
    let runs = broker.sharedLogs.compactMap(\.run)
    var running = runs.count + 1
    let didHalt = { [self] in
      running -= 1
      if running == 0 { subjects.save { [self] _ in leaveCluster(then: completion) } }
    }
    let report = LoopBound(didHalt, on: loop)
    for run in runs { run.send { $0.halt { report.send { $0() } } } }
    didHalt()
  }

  /// Whether the pipeline's run and its log outlive the process.
  func stores(_ instance: PipelineInstance) -> Bool {
    guard !subjects.isClustered else { return instance.pipeline.isStanding }
    return instance.pipeline.isAlways && instance.name.map(storesDefinition) == true
  }

  func storesDefinition(of name: Name) -> Bool {
    subjects.isPersistent && !broker.transient.contains(name)
  }

  /// A stored pipeline that named a transient one would be invalid at the next start.
  func requireLastingDependencies(of pipeline: Pipeline, named name: Name) throws(DefinitionError) {
    guard storesDefinition(of: name),
      let other = pipeline.dependencies.filter(broker.transient.contains).min()
    else { return }
    throw DefinitionError(
      pointer: "",
      message:
        "The pipeline \"\(other)\" is the demo's, and is not stored. Name a copy of it instead.")
  }

  /// Starts an `always` run again: in its old log if its definition is the same, or else in a new one.
  func revive(
    _ saved: SavedRun, as instance: PipelineInstance, of stored: StoredPipeline,
    permit: RunPermit?
  ) -> SharedLog {
    let (checkpoint, log) = (saved.checkpoint, saved.log.state)
    let pipeline = instance.pipeline
    let isEdited = checkpoint.fingerprint != pipeline.fingerprint
    // A crash came between storing an edit and the run's first commit under it.
    let canKeep =
      pipeline.sharing?.onChange == .keep && (log.ending != nil || checkpoint.state?.outline != nil)
    let keepsLog = !isEdited || canKeep
    if keepsLog, isEdited { subjects.redefinePrivate(log.name, as: logSettings(for: instance)) }
    let run = SharedRun(
      instance, of: stored, into: keepsLog ? log.name : createLog(for: instance), permit: permit,
      places: SourcePositions(stored: checkpoint.places), port: self)
    let hasFinished = keepsLog && log.ending != nil
    if keepsLog, let state = checkpoint.state {
      run.connect(restoring: state, isEdited: isEdited)
    } else if !hasFinished {
      run.connect(from: keepsLog ? .formerPositions : pipeline.beginningAfterEdit)
    }
    return SharedLog(subject: run.subject, run: LoopBound(run, on: loop), isConnected: !hasFinished)
  }
}

extension Broker {
  fileprivate var sharedLogs: [SharedLog] {
    pipelines.withLock { $0 }.values.flatMap { $0.state.withLock { Array($0.logs.values) } }
  }
}
