package import Core
import Log
package import Operators
import Signals
import Streams

/// Puts accepted definitions into effect: it starts, keeps, replaces and ends their standing runs.
///
/// Except for `updateSubscribers`, it is called within `PipelineRegistry.withDefinitions`. The runs
/// that it starts belong to its loop.
package struct PipelineInstaller {
  let context: LoopContext

  private var runs: RunSupervisor { RunSupervisor(context: context) }

  /// Installs a definition that a cluster has agreed on, or follows a change of its lease. Returns
  /// whether the pipeline's subscribers have to start again.
  package func install(_ pipeline: Pipeline, as name: Name, under lease: RunLease?) -> Bool {
    if install(pipeline, as: name, permit: nil, from: lease.map(RunHistory.lease)) { return true }
    guard let lease, let stored = context.registry[name] else { return false }
    return stored.state.withLock { state in
      let isNewLog = state.standingLog?.subject != lease.log
      honour(lease, in: &state, of: stored)
      if isNewLog { state.beginGeneration(because: .restarted) }
      return isNewLog
    }
  }

  /// Returns whether the pipeline's subscribers have to start again.
  func install(
    _ pipeline: Pipeline, as name: Name, permit: RunPermit?, from history: RunHistory? = nil
  ) -> Bool {
    let stored =
      context.registry[name] ?? StoredPipeline(named: name, totals: context.registry.totals)
    defer { context.registry.insert(stored) }
    return stored.state.withLock { state in
      let old = state.pipeline
      var keepsRun = state.keepsRun(under: pipeline)
      if case .lease(let lease) = history {
        keepsRun = old?.isAlways == true && lease.log == state.standingLog?.subject
      }
      state.pipeline = pipeline
      state.status.definition = pipeline.definition
      guard old?.fingerprint != pipeline.fingerprint else { return false }
      if keepsRun {
        keepRun(in: &state, as: PipelineInstance(pipeline, named: name))
        return false
      }
      state.beginGeneration(because: .redefined)
      replaceLogs(in: &state, of: stored, formerly: old, permit: permit, from: history)
      return true
    }
  }

  package func remove(_ name: Name, from definitions: inout [Name: Pipeline]) {
    definitions[name] = nil
    context.registry.remove(name)?.state.withLock { state in
      state.pipeline = nil
      state.retireLogs()
    }
  }

  /// Whether a new definition would go on with the `always` run and the log of the present one.
  package func keepsRun(of name: Name, under pipeline: Pipeline) -> Bool {
    context.registry[name]?.state.withLock { $0.keepsRun(under: pipeline) } == true
  }

  /// Has the subscribers of these pipelines, on every loop, follow their definitions. Mail is read in
  /// order, so by the completion every loop has also done what was posted to it before.
  package func updateSubscribers(of names: [Name], then completion: @escaping () -> Void) {
    context.loop.ask(context.broker.ports) { port in
      for feed in names.flatMap(port.subscriptions.feeds.feeds(ofPipeline:)) {
        feed.followDefinition()
      }
    } then: { _ in
      completion()
    }
  }

  /// Hands a new definition to the `always` run that it keeps.
  private func keepRun(in state: inout StoredPipeline.State, as instance: PipelineInstance) {
    guard let log = state.standingLog else { return }
    state.revision += 1
    // A leased run starts again from its checkpoint, in a new term and with its log redefined already.
    guard log.term == nil else { return }
    runs.redefineLog(log.subject, for: instance)
    log.run?.send { $0.keepState(as: instance) }
  }

  /// Gives a new definition its logs. A run that stands before and after is handed the new log, so
  /// that it can keep its place in the subjects that it reads.
  private func replaceLogs(
    in state: inout StoredPipeline.State, of stored: StoredPipeline, formerly old: Pipeline?,
    permit: RunPermit?, from history: RunHistory?
  ) {
    guard let pipeline = state.pipeline, pipeline.isStanding else { return state.retireLogs() }
    if case .lease(let lease) = history {
      state.retireLogs()
      return honour(lease, in: &state, of: stored)
    }
    let instance = PipelineInstance(pipeline, named: stored.name)
    if let old, let log = state.standingLog {
      let wasConnectedByHand = !old.isAlways && log.isConnected
      let beginning = pipeline.isAlways ? pipeline.beginningAfterEdit : .formerPositions
      state.standingLog = runs.restart(
        log, as: instance, from: pipeline.isAlways || wasConnectedByHand ? beginning : nil)
      return
    }
    state.retireLogs()
    if pipeline.isAlways, case .store(let saved) = history {
      state.standingLog = revive(saved, as: instance, of: stored, permit: permit)
      return
    }
    let run = SharedRun(
      instance, of: stored, into: runs.createLog(for: instance), permit: permit, context: context)
    state.standingLog = SharedLog(of: run, on: context.loop, isConnected: pipeline.isAlways)
    if pipeline.isAlways { run.connect() }
  }

  /// Starts a stored `always` run again: in its old log if it can keep that, or else in a new one.
  private func revive(
    _ saved: SavedRun, as instance: PipelineInstance, of stored: StoredPipeline, permit: RunPermit?
  ) -> SharedLog {
    let checkpoint = saved.checkpoint
    let pipeline = instance.pipeline
    // A crash came between storing an edit and the run's first commit under it.
    let isEdited = checkpoint.fingerprint != pipeline.fingerprint
    let canKeep =
      pipeline.sharing?.onChange == .keep && (saved.hasEnded || checkpoint.state?.outline != nil)
    let keepsLog = !isEdited || canKeep
    if keepsLog, isEdited { runs.redefineLog(saved.log, for: instance) }

    let run = SharedRun(
      instance, of: stored, into: keepsLog ? saved.log : runs.createLog(for: instance),
      permit: permit, positions: SourcePositions(stored: checkpoint.positions), context: context)
    let hasFinished = keepsLog && saved.hasEnded
    if keepsLog, let state = checkpoint.state {
      run.connect(restoring: state, isEdited: isEdited)
    } else if !hasFinished {
      run.connect(from: keepsLog ? .formerPositions : pipeline.beginningAfterEdit)
    }
    return SharedLog(of: run, on: context.loop, isConnected: !hasFinished)
  }

  /// Gives a pipeline the log of its lease, and starts or stops its run on this node.
  private func honour(
    _ lease: RunLease, in state: inout StoredPipeline.State, of stored: StoredPipeline
  ) {
    guard let pipeline = state.pipeline else { return }
    if state.standingLog?.term != lease.term {
      state.standingLog?.run?.send { $0.retire() }
      let runsHere = lease.termOfRunHere != nil
      state.standingLog = SharedLog(
        subject: lease.log, run: runsHere ? start(pipeline, of: stored, under: lease) : nil,
        isConnected: false, term: lease.term)
    }
    state.standingLog?.isConnected = lease.isConnected
    stored.setStallElsewhere(lease.stall)
  }

  private func start(_ pipeline: Pipeline, of stored: StoredPipeline, under lease: RunLease)
    -> LoopBound<SharedRun>
  {
    let run = SharedRun(
      PipelineInstance(pipeline, named: stored.name), of: stored, into: lease.log,
      permit: context.broker.runLimiter.acquireBeyondLimit(),
      positions: lease.checkpoint.map { SourcePositions(stored: $0.positions) }
        ?? SourcePositions(),
      fence: Fence(author: stored.name, term: lease.term), context: context)
    if let checkpoint = lease.checkpoint, let state = checkpoint.state {
      run.connect(restoring: state, isEdited: checkpoint.fingerprint != pipeline.fingerprint)
    } else if let start = lease.restartFrom {
      run.connect(from: .from(start))
    } else {
      let isEdited = lease.checkpoint?.hasOnlyPositions == true
      run.connect(from: isEdited ? pipeline.beginningAfterEdit : .formerPositions)
    }
    return LoopBound(run, on: context.loop)
  }
}

extension StoredPipeline.State {
  fileprivate func keepsRun(under new: Pipeline) -> Bool {
    guard let old = pipeline, old.isAlways, new.isAlways, new.sharing?.onChange == .keep,
      let log = standingLog
    else { return false }
    // A run that has finished stays so, with its result, unless it is given something else to read.
    return log.isConnected || new.hasSameSources(as: old)
  }
}
