package import Core
package import JSON
import Operators
import Subjects

/// Starts and stops the runs of shared pipelines, and connects readers to their logs.
///
/// It acts for one loop. A run that it starts belongs to that loop, and it reaches the runs of other
/// loops by mail. What it knows of a pipeline is in the `StoredPipeline`, under that one's lock.
package struct RunSupervisor {
  let context: LoopContext

  private var subjects: SubjectPort { context.subjects }

  // MARK: - Questions

  /// The private subject that holds a shared pipeline's values, or `nil` if no such run exists now.
  /// `id` gives a position in it as the pipeline's subscribers know it.
  package func log(
    ofPipeline name: Name, parameters: Parameters, claims: JSON.Object = [:],
    maySetBound: Bool = false
  ) throws(BrokerError)
    -> (subject: Name, id: (Position) -> EventID)?
  {
    let stored = try context.registry.existing(name)
    guard let pipeline = stored.pipeline, pipeline.sharing != nil else { throw .notShared }
    let instance = try PipelineInstance(
      pipeline, named: name, parameters: parameters, claims: claims, maySetBound: maySetBound)
    return stored.state.withLock { $0.logs[instance.logKey] }.map { log in
      (log.subject, { instance.id(at: .subject($0)) })
    }
  }

  /// The private subject with a pipeline's failures, or `nil` if it has had none.
  package func failureLog(ofPipeline name: Name) throws(BrokerError) -> Name? {
    _ = try context.registry.existing(name)
    let log = Name(failuresOf: name)
    return subjects.directory.has(log) ? log : nil
  }

  /// The status is `nil` unless the pipeline has an `always` run.
  package func status(ofPipeline name: Name, then completion: @escaping (RunStatus?) -> Void) {
    let run = context.registry[name]?.state.withLock { state in
      state.pipeline?.isAlways == true ? state.standingLog?.run : nil
    }
    context.loop.ask(run.map { [$0] } ?? [], \.status) { statuses in
      if let status = statuses.first { return completion(status) }
      let lag = context.broker.topology.lag(ofRunElsewhere: name)
      completion(lag.map { RunStatus(lag: $0, calls: nil) })
    }
  }

  func isInLog(_ position: Position, of stored: StoredPipeline) -> Bool {
    guard let log = stored.state.withLock(\.standingLog?.subject) else { return false }
    return subjects.directory.contains(position, in: log)
  }

  // MARK: - Standing runs

  /// Starts or stops a single server's `manual` pipeline. Doing either twice changes nothing.
  package func setConnected(
    _ isConnected: Bool, pipeline name: Name, then completion: @escaping () -> Void
  ) throws(BrokerError) {
    let run = try context.registry.existing(name).state.withLock { state throws(BrokerError) in
      guard let pipeline = state.pipeline, pipeline.sharing?.connect == .manual,
        var log = state.standingLog
      else { throw .notConnectable }
      if isConnected, subjects.directory.status(of: log.subject)?.ending != nil {
        log = restart(log, as: PipelineInstance(pipeline, named: name), from: .formerPositions)
      } else {
        log.isConnected = isConnected
        log.run?.send { isConnected ? $0.connect() : $0.disconnect() }
      }
      state.standingLog = log
      return log.run
    }
    context.loop.ask(run.map { [$0] } ?? [], { _ in }, then: { _ in completion() })
  }

  /// Has a standing run go on with fresh state in a new log. Without a beginning it is disconnected.
  func restart(
    _ log: SharedLog, as instance: PipelineInstance, from beginning: SharedRun.Beginning?
  )
    -> SharedLog
  {
    let subject = createLog(for: instance, replacing: log.subject)
    log.run?.send { $0.restart(as: instance, into: subject, from: beginning) }
    return SharedLog(subject: subject, run: log.run, isConnected: beginning != nil)
  }

  /// Stops a leased run for good, if this server has it in that term. It completes once the run has
  /// committed what it has done.
  package func halt(_ name: Name, inTerm term: UInt64, then completion: @escaping () -> Void) {
    let log = context.registry[name]?.state.withLock(\.standingLog)
    guard let log, log.term == term, let run = log.run else { return completion() }
    let completion = LoopBound(completion, on: context.loop)
    run.send { $0.halt { completion.send { $0() } } }
  }

  /// Stops every run for good. It completes once each has committed what it has done, or cannot.
  func haltAll(then completion: @escaping () -> Void) {
    let runs = context.registry.sharedLogs.compactMap(\.run)
    var running = runs.count + 1
    let didHalt = {
      running -= 1
      if running == 0 { completion() }
    }
    let report = LoopBound(didHalt, on: context.loop)
    for run in runs { run.send { $0.halt { report.send { $0() } } } }
    didHalt()
  }

  // MARK: - Logs

  func createLog(for instance: PipelineInstance, replacing old: Name? = nil) -> Name {
    subjects.editor.createPrivate(logSettings(for: instance), replacing: old)
  }

  func redefineLog(_ log: Name, for instance: PipelineInstance) {
    subjects.editor.redefinePrivate(log, as: logSettings(for: instance))
  }

  private func logSettings(for instance: PipelineInstance) -> SubjectSettings {
    instance.pipeline.sharing.map { SubjectSettings($0, isDurable: context.stores(instance)) }
      ?? SubjectSettings()
  }

  // MARK: - Readers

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

      // A stalled `always` run stays subscribed, which would keep a failed `auto` log for ever. So
      // the log is replaced when that run tries again.
      var failed: Name?
      if durableReader != nil, bookmark != nil, !pipeline.isStanding,
        let log = state.logs[instance.logKey], subjects.directory.hasFailedAndDrained(log.subject)
      {
        failed = log.subject
        state.logs[instance.logKey] = nil
        log.run?.send { $0.retire() }
      }

      var newRun: SharedRun?
      var log: SharedLog
      if let existing = state.logs[instance.logKey] {
        log = existing
      } else {
        let permit = try context.broker.runLimiter.acquire()
        let run = SharedRun(
          instance, of: stored, into: createLog(for: instance, replacing: failed), permit: permit,
          context: context)
        newRun = run
        log = SharedLog(of: run, on: context.loop, isConnected: true)
      }

      let reader: any Reader
      do throws(Refusal) {
        reader = try subjects.readers.open(
          log.subject, options: options, after: bookmark, for: durableReader, wake: wake)
      } catch {
        throw .subject(error)
      }
      log.readers += 1
      log.unreadSince = nil
      state.logs[instance.logKey] = log
      // Subscribing may evaluate expressions, and this holds a lock.
      Fiber.withoutSuspending { newRun?.connect() }

      let shared = SharedReader(reader) { [subject = log.subject] in
        leave(subject, of: instance, in: stored)
      }
      shared.awaitsFirstTurn = newRun != nil
      newRun?.onFirstTurn = { [weak shared] in
        guard let shared, shared.hasSubjects else { return }
        shared.awaitsFirstTurn = false
        wake()
      }
      return shared
    }
  }

  private func leave(_ subject: Name, of instance: PipelineInstance, in stored: StoredPipeline) {
    stored.state.withLock { state in
      guard var log = state.logs[instance.logKey], log.subject == subject else { return }
      log.readers -= 1
      if log.readers == 0, !instance.pipeline.isStanding {
        log.unreadSince = context.loop.now
        log.run?.send { $0.linger() }
      }
      state.logs[instance.logKey] = log
    }
  }
}
