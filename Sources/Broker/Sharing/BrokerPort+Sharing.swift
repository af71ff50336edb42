package import Core
import Log
import Operators
import Subjects

extension BrokerPort {
  /// Starts or stops a pipeline that is shared as `manual`. Doing either twice changes nothing.
  package func setConnected(
    _ isConnected: Bool, pipeline name: Name, then completion: @escaping () -> Void
  ) throws(BrokerError) {
    let stored = try existingPipeline(named: name)
    let run = try stored.state.withLock { state throws(BrokerError) in
      guard let pipeline = state.pipeline, pipeline.sharing?.connect == .manual,
        var log = state.standingLog
      else { throw .notConnectable }
      if isConnected, subjects.status(of: log.subject)?.ending != nil {
        log = succeed(log, with: PipelineInstance(pipeline, named: name), from: .formerPositions)
      } else {
        log.isConnected = isConnected
        log.run?.send { isConnected ? $0.connect() : $0.disconnect() }
      }
      state.standingLog = log
      return log.run
    }
    ask(run.map { [$0] } ?? []) { _ in
    } then: { _ in
      completion()
    }
  }

  /// The private subject that holds a shared pipeline's values, or `nil` if no such run exists now.
  /// `id` gives a position in it as the pipeline's subscribers know it.
  package func log(
    ofPipeline name: Name, parameters: Parameters
  ) throws(BrokerError) -> (subject: Name, id: (Position) -> EventID)? {
    let stored = try existingPipeline(named: name)
    guard let pipeline = stored.pipeline, pipeline.sharing != nil else { throw .notShared }
    let instance = try PipelineInstance(pipeline, named: name, parameters: parameters)
    return stored.state.withLock { $0.logs[instance.logKey] }.map { log in
      (log.subject, { instance.id(at: .subject($0)) })
    }
  }

  func isInLog(_ position: Position, of stored: StoredPipeline) -> Bool {
    stored.state.withLock(\.standingLog?.subject).map { subjects.contains(position, in: $0) }
      == true
  }

  func existingPipeline(named name: Name) throws(BrokerError) -> StoredPipeline {
    guard let stored = broker.pipeline(named: name) else { throw .unknownPipeline(name) }
    return stored
  }

  /// Opens a reader of a shared pipeline's log, and then starts an `auto` run if there is none.
  /// Returns `nil` if the instance is out of date.
  func join(
    _ instance: PipelineInstance, of stored: StoredPipeline, options: ReadOptions,
    after bookmark: Bookmark?, for durableReader: DurableReader? = nil, wake: @escaping () -> Void
  ) throws(BrokerError) -> SharedReader? {
    try stored.state.withLock { state throws(BrokerError) -> SharedReader? in
      // An edit that keeps an `always` run keeps its log, and so its subscribers.
      guard let pipeline = state.pipeline, instance.pipeline.sharing != nil,
        pipeline.fingerprint == instance.pipeline.fingerprint
          || (pipeline.isAlways && instance.pipeline.isAlways)
      else { return nil }
      // An `always` run stays subscribed while it is stalled, so a failed `auto` run would never go.
      var failed: Name?
      if durableReader != nil, bookmark != nil, !pipeline.isStanding,
        let log = state.logs[instance.logKey],
        subjects.hasFailedAndDrained(log.subject)
      {
        failed = log.subject
        state.logs[instance.logKey] = nil
        log.run?.send { $0.retire() }
      }
      var fresh: SharedRun?
      var log: SharedLog
      if let existing = state.logs[instance.logKey] {
        log = existing
      } else {
        let permit = try RunPermit(from: broker)
        let run = SharedRun(
          instance, of: stored, into: createLog(for: instance, replacing: failed),
          permit: permit, port: self)
        (fresh, log) = (
          run, SharedLog(subject: run.subject, run: LoopBound(run, on: loop), isConnected: true)
        )
      }
      let reader: any Reader
      do throws(Refusal) {
        reader = try subjects.read(
          log.subject, options: options, after: bookmark, for: durableReader, wake: wake)
      } catch {
        throw .subject(error)
      }
      (log.readers, log.unreadSince) = (log.readers + 1, nil)
      state.logs[instance.logKey] = log
      fresh?.connect()
      let shared = SharedReader(reader) { [self, subject = log.subject] in
        leave(subject, of: instance, in: stored)
      }
      shared.awaitsFirstTurn = fresh != nil
      fresh?.onFirstTurn = { [weak shared] in
        guard let shared, shared.hasSubjects else { return }
        shared.awaitsFirstTurn = false
        wake()
      }
      return shared
    }
  }

  /// Whether a new definition goes on with the `always` run and the log of the old one.
  func keepsRun(of state: StoredPipeline.State, under pipeline: Pipeline) -> Bool {
    guard let old = state.pipeline, old.isAlways, pipeline.isAlways,
      pipeline.sharing?.onChange == .keep, let log = state.standingLog
    else { return false }
    // A run that has finished stays so, with its result, unless it is given something else to read.
    return log.isConnected || pipeline.hasSameSources(as: old)
  }

  /// Hands the current definition to the `always` run that it keeps.
  func keepRun(in state: inout StoredPipeline.State, of stored: StoredPipeline) {
    guard let pipeline = state.pipeline, let log = state.standingLog else { return }
    let instance = PipelineInstance(pipeline, named: stored.name)
    state.revision += 1
    // A cluster's journal has changed the settings already.
    if !subjects.isClustered {
      subjects.redefinePrivate(log.subject, as: logSettings(for: instance))
    }
    log.run?.send { $0.keepState(as: instance) }
  }

  /// Gives a new definition its logs. A run that stands before and after is handed the new log, so
  /// that it can keep its place in the subjects that it reads.
  func replaceLogs(
    in state: inout StoredPipeline.State, of stored: StoredPipeline, formerly old: Pipeline?,
    permit: RunPermit?, from history: RunHistory?
  ) {
    guard let pipeline = state.pipeline, pipeline.isStanding else { return state.retireLogs() }
    if case .lease(let tenure) = history {
      state.retireLogs()
      honour(tenure, in: &state, of: stored)
      return
    }
    let instance = PipelineInstance(pipeline, named: stored.name)
    if let old, let log = state.standingLog {
      let wasConnectedByHand = !old.isAlways && log.isConnected
      let beginning = pipeline.isAlways ? pipeline.beginningAfterEdit : .formerPositions
      state.standingLog = succeed(
        log, with: instance, from: pipeline.isAlways || wasConnectedByHand ? beginning : nil)
      return
    }
    state.retireLogs()
    if pipeline.isAlways, case .store(let saved) = history {
      state.standingLog = revive(saved, as: instance, of: stored, permit: permit)
      return
    }
    let run = SharedRun(
      instance, of: stored, into: createLog(for: instance), permit: permit, port: self)
    state.standingLog = SharedLog(
      subject: run.subject, run: LoopBound(run, on: loop), isConnected: pipeline.isAlways)
    if pipeline.isAlways { run.connect() }
  }

  func createLog(for instance: PipelineInstance, replacing old: Name? = nil) -> Name {
    subjects.createPrivate(logSettings(for: instance), replacing: old)
  }

  func logSettings(for instance: PipelineInstance) -> SubjectSettings {
    instance.pipeline.sharing.map { SubjectSettings($0, isDurable: stores(instance)) }
      ?? SubjectSettings()
  }

  /// Has a standing run go on with fresh state in a new log. Without a beginning it is disconnected.
  func succeed(
    _ log: SharedLog, with instance: PipelineInstance, from beginning: SharedRun.Beginning?
  )
    -> SharedLog
  {
    let subject = createLog(for: instance, replacing: log.subject)
    log.run?.send { $0.restart(as: instance, into: subject, from: beginning) }
    return SharedLog(subject: subject, run: log.run, isConnected: beginning != nil)
  }

  /// How many values wait in an `always` run's sources. `nil` if it has no such run on this node.
  package func lag(ofPipeline name: Name, then completion: @escaping (Int?) -> Void) {
    let run = broker.pipeline(named: name)?.state.withLock { state in
      state.pipeline?.isAlways == true ? state.standingLog?.run : nil
    }
    ask(run.map { [$0] } ?? [], \.lag) { completion($0.first) }
  }

  private func leave(_ subject: Name, of instance: PipelineInstance, in stored: StoredPipeline) {
    stored.state.withLock { state in
      guard var log = state.logs[instance.logKey], log.subject == subject else { return }
      log.readers -= 1
      if log.readers == 0, !instance.pipeline.isStanding {
        log.unreadSince = loop.now
        log.run?.send { $0.linger() }
      }
      state.logs[instance.logKey] = log
    }
  }
}
