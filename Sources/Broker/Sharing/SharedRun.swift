import Core
import Log
import Operators
import Signals
import Streams
import Subjects

/// The one run of a shared pipeline for a set of arguments. It is pulled into a log, which is its
/// only subscriber: it has demand unless that log blocks and is full.
///
/// It belongs to the loop that started it. An `always` run never fails: it stalls, keeps its state,
/// and tries again.
final class SharedRun: Job {
  /// Where the sources of a run with fresh state begin.
  enum Beginning {
    /// Where those of the run before it stood, or else each by its own rule.
    case formerPositions
    /// All anew. The failures of the run before it are forgotten too.
    case from(ReadOptions.Start)
  }

  typealias PauseCompletion = (StoreError?) -> Void

  private enum Activity {
    case idle
    case running(Run)
    /// The definition cannot go on from this state. The readers hold the logs until it can.
    case unrestorable(Snapshot, readers: [any SubjectReader])
  }

  private struct Pauses {
    var count = 0
    /// Of those that wait for the run's last commit.
    var completions: [PauseCompletion] = []
  }

  var isScheduled = false
  /// Called once, when its first turn is over and what came of that is in the log.
  var onFirstTurn: (() -> Void)?

  private let turns: TurnScheduler.Participant
  private let stored: StoredPipeline
  private let environment: RunEnvironment
  private let positions: SourcePositions
  private var instance: PipelineInstance
  private var permit: RunPermit?
  private lazy var committer = makeCommitter(into: firstLog, durability: nil)
  private let firstLog: Name
  private var activity = Activity.idle
  private lazy var stalls = StallTracker(on: context.loop) { [stored] in stored.setStalled($0) }
  private var pauses = Pauses()
  private var hasHadTurn = false
  private var lingerTimer: Timer?

  init(
    _ instance: PipelineInstance, of stored: StoredPipeline, into subject: Name, permit: RunPermit?,
    positions: SourcePositions = SourcePositions(), fence: Fence? = nil, context: LoopContext
  ) {
    turns = TurnScheduler.Participant(of: context.scheduler)
    self.stored = stored
    self.instance = instance
    self.permit = permit
    self.positions = positions
    firstLog = subject
    environment = RunEnvironment(context: context, positions: positions)
    environment.fence = fence
    environment.calls = CallTracker(before: context.services.outbound, on: context.loop)
    turns.onSuspension = { [weak self] in
      if case .running(let run) = self?.activity { run.pollWasSuspended() }
    }
    prepareEnvironment()
  }

  private var context: LoopContext { environment.context }

  var subject: Name { committer.writer.subject }

  var status: RunStatus {
    context.subjects.views.refresh()
    return RunStatus(lag: committer.durability?.sources.lag ?? 0, calls: environment.calls?.status)
  }

  /// Starts with fresh state, unless it is running. By its return the run has subscribed.
  func connect(from beginning: Beginning = .formerPositions) {
    guard case .idle = activity else { return }
    if case .from(let start) = beginning {
      positions.forget(startingAt: start)
      committer.durability?.assignments.clearFailures()
    } else if instance.pipeline.isAlways {
      positions.keepForFreshState()
    } else {
      positions.forget()
    }
    activity = .running(
      instance.pipeline.start(
        instance.arguments, in: environment, trace: context.services.trace(stored.name), wake: wake)
    )
    positions.dropUnwanted()
    wake()
    // From here on a crash cannot lose its place.
    committer.requestCheckpoint()
    flush()
  }

  /// Goes on from a snapshot, which may be of an earlier definition. `positions` must be restored
  /// already.
  func connect(restoring snapshot: Snapshot, isEdited: Bool) {
    let former = activity
    do throws(SnapshotError) {
      try positions.offer(afterEdit: isEdited) { () throws(SnapshotError) in
        activity = .running(
          try instance.pipeline.start(
            instance.arguments, in: environment, restoring: snapshot, wake: wake))
        // Only now, so that nothing which the run has yet to read is let go of in between.
        release(former)
      }
    } catch .cannotSubscribe(let error) {
      activity = .unrestorable(snapshot, readers: readersAtPositions())
      release(former)
      stall(on: error)
    } catch {
      let message = "The saved state of \(stored.name) cannot be read, so it starts afresh."
      context.services.log(message, true)
      committer.writer.warn(
        of: StreamError(code: "unavailable", message: message), mayBeSuppressed: false)
      committer.writer.append(.reset(.restarted))
      activity = .idle
      release(former)
      connect()
    }
    if isEdited || snapshot.version < Snapshot.version { committer.requestCheckpoint() }
    wake()
  }

  /// Goes on as another definition, with its state, its places and its log.
  func keepState(as next: PipelineInstance) {
    finishTurn()
    instance = next
    committer.follow(next)
    prepareEnvironment()
    stalls.attemptDidBegin()
    if let snapshot { connect(restoring: snapshot, isEdited: true) }
    committer.requestCheckpoint()
    flush()
  }

  /// Goes on with fresh state in a new log: as another definition, or after a completion.
  func restart(as next: PipelineInstance, into subject: Name, from beginning: Beginning?) {
    disconnect()
    if !instance.pipeline.isAlways { positions.forget() }
    let old = committer
    instance = next
    let keepsHolds = next.pipeline.isAlways
    committer = makeCommitter(into: subject, durability: keepsHolds ? old.durability : nil)
    prepareEnvironment()
    if let beginning { connect(from: beginning) }
    // The old log's checkpoint holds the run's places until the new one's does.
    keepsHolds ? old.handOver() : old.close()
  }

  /// Does nothing more until `resume`, and commits all that it has done even if its log is full.
  func pause(then completion: @escaping PauseCompletion) {
    finishTurn()
    pauses.count += 1
    pauses.completions.append(completion)
    committer.requestCheckpoint()
    wake()
  }

  /// Stops for good, once all that it has done is committed or cannot be.
  func halt(then done: @escaping () -> Void) {
    guard context.stores(instance) else { return done() }
    pause { _ in done() }
  }

  /// Like `pause`, for a run that has done nothing since it was restored.
  func pauseAtStart() { pauses.count += 1 }

  func resume() {
    pauses.count -= 1
    wake()
  }

  func disconnect() {
    finishTurn()
    lingerTimer.take()?.cancel()
    stalls.reset()
    let former = activity
    activity = .idle
    if case .running(let run) = former { run.cancel() } else { release(former) }
  }

  func retire() {
    disconnect()
    permit = nil
    committer.close()
    hasHadTurn = true
    wake()
  }

  /// Retires after `--linger`, unless a subscriber has come meanwhile.
  func linger() {
    guard !isRetired else { return }
    lingerTimer?.cancel()
    lingerTimer = Timer(on: context.loop) { [self] in
      let unreadSince = context.loop.now + context.broker.subjects.options.linger * -1
      if stored.removeLog(subject, of: instance, ifUnreadSince: unreadSince) { retire() }
    }
    lingerTimer?.set(after: context.broker.subjects.options.linger)
  }

  func run() {
    guard !turns.isBusy else { return }
    if pauses.count == 0 {
      let isDone = turns.take(pull) { [self] in
        endTurn()
        // Whatever woke it meanwhile found it busy.
        wake()
      }
      guard isDone else { return }
    }
    endTurn()
  }

  /// Whatever changes or saves the run does so between two turns.
  private func finishTurn() {
    guard turns.isBusy else { return }
    turns.finishOrDropTurn()
    wake()
  }

  private func endTurn() {
    if !isRetired { flush() }
    let isSettled = isRetired || committer.isSettled
    if hasHadTurn, isSettled { onFirstTurn.take()?() }
    guard !pauses.completions.isEmpty else { return }
    committer.writer.force()
    let failure = committer.writer.failure
    guard isSettled || failure != nil else { return }
    let completions = pauses.completions
    pauses.completions = []
    for completion in completions { completion(failure) }
  }

  private var isRetired: Bool { permit == nil }

  private func wake() { context.loop.schedule(self) }

  /// All of its state, unless it has none because it has finished.
  var snapshot: Snapshot? {
    switch activity {
    case .idle: nil
    case .running(let run): run.saveAll()
    case .unrestorable(let snapshot, _): snapshot
    }
  }

  private func makeCommitter(into subject: Name, durability: RunEnvironment.Durability?)
    -> RunCommitter
  {
    RunCommitter(
      for: instance, named: stored.name, into: subject, fence: environment.fence,
      durability: durability, context: context
    ) { [weak self] in self?.wake() }
  }

  private func prepareEnvironment() {
    environment.durability = committer.durability
    if instance.pipeline.isAlways {
      environment.subjectsRead = instance.pipeline.subjectsRead
      positions.wanted = instance.pipeline.topLevelLogs
    }
    environment.hasEndlessDemand = instance.pipeline.sharing?.log.whenFull == .dropOldest
  }

  /// Returns the steps that it took.
  private func pull() -> Int {
    var spent = 0
    let writer = committer.writer
    let taken = committer.durability?.sources.taken
    var hasEmitted = false
    func noteProgress() {
      if hasEmitted || committer.durability?.sources.taken != taken { stalls.runDidAdvance() }
    }
    defer { noteProgress() }
    while case .running(let run) = activity, committer.takesMore {
      let steps = run.steps
      let event = run.poll(demand: writer.hasRoom)
      if case .value(let item) = event { writer.append(item, andFurtherValuesOf: run) }
      spent += run.steps - steps
      context.services.didSpend(run.steps - steps)
      if run.steps > steps { committer.runDidWork() }
      if !run.isWaitingForStore, event.endsFirstTurn { hasHadTurn = true }
      switch event {
      case .value: hasEmitted = true
      case .pending: return spent
      case .yielded:
        wake()
        return spent
      case .signal(.warning(let error, _)): warn(of: error)
      case .signal(.completion(let completion)): end(with: completion)
      case .signal(let signal): writer.append(signal)
      case .skipped(let error, let value):
        warn(of: error)
        committer.durability?.assignments.addFailure(error, of: value)
      case .stalled(let error):
        noteProgress()
        stall(on: error)
      }
    }
    hasHadTurn = true
    return spent
  }

  private func flush() {
    switch activity {
    case .idle: committer.flush(.none, at: positions)
    case .running(let run): committer.flush(.running(run), at: positions)
    case .unrestorable(let snapshot, _): committer.flush(.suspended(snapshot), at: positions)
    }
  }

  private func warn(of error: StreamError) {
    stored.count(warning: error)
    committer.writer.warn(of: error)
  }

  private func stall(on error: StreamError) {
    stored.count(failure: error)
    committer.writer.warn(of: error, mayBeSuppressed: false)
    let delay = stalls.runDidStall { [self] in tryAgain() }
    // The message may quote a value, so the log gets only the code.
    context.services.log(
      "the pipeline \(stored.name) has stalled on the error \(error.code.quoted), and tries again in \(delay)",
      true)
  }

  private func tryAgain() {
    finishTurn()
    switch activity {
    case .idle: break
    case .running(let run): run.tryAgain()
    case .unrestorable(let snapshot, _): connect(restoring: snapshot, isEdited: true)
    }
    wake()
  }

  private func end(with completion: Completion) {
    activity = .idle
    stalls.reset()
    if case .failure(let error) = completion { stored.count(failure: error) }
    committer.writer.complete(with: completion)
    positions.forget()
    stored.runDidFinish(in: subject, of: instance)
  }

  private func readersAtPositions() -> [any SubjectReader] {
    (positions.kept + positions.readers.map { ($0.key, $0.end) }).compactMap { key, bookmark in
      guard var query = LogAddress(key.log).map({ LogQuery($0) }) else { return nil }
      query.resume = LogQuery.Resume(bookmark: bookmark.description)
      return try? environment.read(query) {}
    }
  }

  /// Lets go of what has been replaced, without its operators taking that for a cancel.
  private func release(_ former: Activity) {
    switch former {
    case .idle: break
    case .running(let run): run.supersede()
    case .unrestorable(_, let readers): for reader in readers { reader.cancel() }
    }
  }
}

extension RunEvent {
  fileprivate var endsFirstTurn: Bool {
    switch self {
    case .pending, .yielded: true
    default: false
    }
  }
}
