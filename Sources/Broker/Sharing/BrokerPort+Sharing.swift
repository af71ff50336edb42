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
        var log = state.logs[pipeline.defaultArguments]
      else { throw .notConnectable }
      if isConnected, subjects.status(of: log.subject)?.ending != nil {
        log = succeed(log, with: PipelineInstance(pipeline, named: name), isConnected: true)
      } else {
        log.isConnected = isConnected
        log.run?.send { isConnected ? $0.connect() : $0.disconnect() }
      }
      state.logs[pipeline.defaultArguments] = log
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
    return stored.state.withLock { $0.logs[instance.arguments] }.map { log in
      (log.subject, { instance.id(at: .subject($0)) })
    }
  }

  func existingPipeline(named name: Name) throws(BrokerError) -> StoredPipeline {
    guard let stored = broker.pipeline(named: name) else { throw .unknownPipeline(name) }
    return stored
  }

  /// Opens a reader of a shared pipeline's log, and then starts an `auto` run if there is none.
  /// Returns `nil` if the instance is out of date.
  func join(
    _ instance: PipelineInstance, of stored: StoredPipeline, options: ReadOptions,
    after bookmark: Bookmark?, wake: @escaping () -> Void
  ) throws(BrokerError) -> SharedReader? {
    try stored.state.withLock { state throws(BrokerError) -> SharedReader? in
      guard state.pipeline?.fingerprint == instance.pipeline.fingerprint,
        instance.pipeline.sharing != nil
      else { return nil }
      var fresh: SharedRun?
      var log: SharedLog
      if let existing = state.logs[instance.arguments] {
        log = existing
      } else {
        let permit = try RunPermit(from: broker)
        let run = SharedRun(
          instance, of: stored, into: createLog(for: instance),
          permit: permit, port: self)
        (fresh, log) = (
          run, SharedLog(subject: run.subject, run: LoopBound(run, on: loop), isConnected: true)
        )
      }
      let reader: any Reader
      do throws(Refusal) {
        reader = try subjects.read(log.subject, options: options, after: bookmark, wake: wake)
      } catch {
        throw .subject(error)
      }
      (log.readers, log.unreadSince) = (log.readers + 1, nil)
      state.logs[instance.arguments] = log
      fresh?.connect()
      return SharedReader(reader) { [self, subject = log.subject] in
        leave(subject, of: instance, in: stored)
      }
    }
  }

  /// Gives a new definition its logs. A run that stands before and after is handed the new log, so
  /// that it can keep its place in the subjects that it reads.
  func replaceLogs(
    in state: inout StoredPipeline.State, of stored: StoredPipeline, formerly old: Pipeline?,
    permit: RunPermit?, from provenance: Provenance?
  ) {
    guard let pipeline = state.pipeline, let sharing = pipeline.sharing, pipeline.isStanding else {
      return state.retireLogs()
    }
    if case .lease(let tenure) = provenance {
      state.retireLogs()
      honour(tenure, in: &state, of: stored)
      return
    }
    let instance = PipelineInstance(pipeline, named: stored.name)
    let isAlways = sharing.connect == .always
    if let old, old.isStanding, let log = state.logs.values.first {
      let wasConnectedByHand = old.sharing?.connect == .manual && log.isConnected
      state.logs = [
        instance.arguments: succeed(
          log, with: instance, isConnected: isAlways || wasConnectedByHand)
      ]
      return
    }
    state.retireLogs()
    if isAlways, case .store(let saved) = provenance {
      state.logs[instance.arguments] = revive(
        saved, as: instance, of: stored, permit: permit)
      return
    }
    let run = SharedRun(
      instance, of: stored, into: createLog(for: instance), permit: permit,
      port: self)
    state.logs[instance.arguments] = SharedLog(
      subject: run.subject, run: LoopBound(run, on: loop), isConnected: isAlways)
    if isAlways { run.connect() }
  }

  func createLog(for instance: PipelineInstance) -> Name {
    let settings = instance.pipeline.sharing.map {
      SubjectSettings($0, isDurable: stores(instance))
    }
    return subjects.createPrivate(settings ?? SubjectSettings())
  }

  private func succeed(_ log: SharedLog, with instance: PipelineInstance, isConnected: Bool)
    -> SharedLog
  {
    let subject = createLog(for: instance)
    log.run?.send { $0.restart(as: instance, into: subject, isConnected: isConnected) }
    return SharedLog(subject: subject, run: log.run, isConnected: isConnected)
  }

  private func leave(_ subject: Name, of instance: PipelineInstance, in stored: StoredPipeline) {
    stored.state.withLock { state in
      guard var log = state.logs[instance.arguments], log.subject == subject else { return }
      log.readers -= 1
      if log.readers == 0, !instance.pipeline.isStanding {
        log.unreadSince = loop.now
        log.run?.send { $0.linger() }
      }
      state.logs[instance.arguments] = log
    }
  }
}
