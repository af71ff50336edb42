import Core
import Signals

/// One running instance of a pipeline: a tree of stages that its subscriber pulls events from.
///
/// A run belongs to the loop of its environment, and only that thread may use it. Its stages run
/// only inside `poll`, so back-pressure is simply a poll without demand. These always hold:
///
/// - No value is returned without demand.
/// - Work is bounded: when the budget is spent, a poll returns `yielded`.
/// - After `pending`, `wake` is called once when there may be more.
/// - The completion comes once and last. By then every timer and reader has been released.
/// - Between any two polls the run can be saved, and a run restored from that continues
///   identically.
package final class Run {
  /// All that the engine needs of a pipeline in order to run it.
  package struct Plan {
    /// The last stage of the main chain.
    let location: StageLocation
    let start: Input.Start
    let meter: Meter
    /// Encodes the shape of the definition, which snapshots keep so that it can be edited.
    let outline: () -> [UInt8]

    package init(
      location: StageLocation, meter: Meter, outline: @escaping () -> [UInt8],
      start: @escaping Input.Start
    ) {
      self.location = location
      self.meter = meter
      self.outline = outline
      self.start = start
    }
  }

  /// The steps that a run may take between yields: about a millisecond's worth.
  package static let standardBudget = 20_000

  private let state: RunState
  private let outline: () -> [UInt8]
  private let wake: () -> Void
  private var output: Input?
  /// A value, and likewise a completion, waits here until the notices raised before it have gone
  /// out.
  private var value: Item?
  private var completion: Completion?
  /// Whether the last poll was `pending`, and `wake` has not been called since.
  private var isWaiting = false
  private var isSuspended = false
  /// It is made by the first `saveChanges`.
  private var partRegistry: PartRegistry?
  /// Those of the root.
  private var largeValues = LargeValues()

  /// Subscribes to the pipeline's sources, but takes no value yet. Poll it next: `wake` is called
  /// only after a poll that was `pending`.
  package convenience init(
    of plan: Plan, in environment: any Environment, budget: Int,
    wake: @escaping () -> Void
  ) {
    let state = RunState(environment: environment, meter: plan.meter, budget: budget)
    self.init(state, of: plan, wake: wake)
  }

  /// Continues from a snapshot. Poll it next, as after subscribing.
  ///
  /// - Parameter identity: Identifies the definition and its arguments. A snapshot of version 1 is
  ///   refused unless it was saved with the same.
  package convenience init(
    of plan: Plan, restoring snapshot: Snapshot, by pairing: StagePairing,
    identity: [UInt8], in environment: any Environment, budget: Int, wake: @escaping () -> Void
  ) throws(SnapshotError) {
    let state = RunState(environment: environment, meter: plan.meter, budget: budget)
    state.isRestoring = true
    self.init(state, of: plan, wake: wake)
    do {
      try snapshot.restore(identity: identity, by: pairing, into: transfer)
    } catch {
      supersede()
      throw error
    }
    state.isRestoring = false
    state.budget.renew()
    if isWaiting { state.beginEvent() }
    isWaiting = false
  }

  private init(_ state: RunState, of plan: Plan, wake: @escaping () -> Void) {
    self.state = state
    self.wake = wake
    outline = plan.outline
    state.beginEvent()
    let context = Context(run: state, stageID: plan.location.id, consumer: nil)
    context.onWake = { [weak self] in self?.wakeIfWaiting() }
    if !state.isDurable {
      let reclaim = LoopBound({ [weak self] in self?.giveUpMemory() }, on: state.environment.loop)
      state.memory.claim = MemoryAccount.Claim { reclaim.send { $0() } }
    }
    state.suspensions.onResume = { [weak self] in self?.wakeIfSuspended() }
    output = Input(
      at: plan.location, context: context, isPostponed: state.isRestoring, start: plan.start)
  }

  /// What the run holds, in bytes, as counted against `Limits.runMemory`.
  package var footprint: Int { state.memory.footprint }

  /// The work that it has done so far, in the steps of `Meter`.
  package var steps: Int { state.meter.steps }

  /// Whether its last poll was `pending` only because it waits for the store.
  package var isWaitingForStore: Bool { isSuspended }

  /// Whether its last poll was `yielded`, so that it has more to do at once.
  package private(set) var hasYielded = false

  /// Does the run's work until it has an event to return. `demand` says whether that may be a
  /// value.
  package func poll(demand: Bool) -> RunEvent {
    // A poll that no wake asked for is a request from the subscriber, which is an event of its own.
    if isWaiting {
      state.beginEvent()
    } else {
      state.events.advance(toPublish: state.environment.sequence)
    }
    isWaiting = false
    hasYielded = false
    state.clock.holdAlarms()
    defer { for alarm in state.clock.releaseAlarms() { alarm.startTimer() } }
    while true {
      if state.memory.isReclaimed { failForMemory() }
      if let event = nextWaitingEvent(demand: demand) { return event }
      if let error = state.stall.error {
        return state.stall.shouldReport() ? .stalled(error) : .pending
      }
      guard let output, output.needsPoll(demand: demand) else {
        // The run has emitted all that it can. If it still holds too much, it stalls.
        if state.memory.hasWaitingSources {
          state.stall.begin(with: state.memory.shortage)
          if state.stall.error == nil { state.wakeSourcesWaitingForMemory() }
          continue
        }
        state.budget.renew()
        isWaiting = true
        state.events.endEvent()
        return .pending
      }
      guard !state.mustYield else {
        state.budget.renew()
        isSuspended = !state.suspensions.isEmpty
        hasYielded = !isSuspended
        return isSuspended ? .pending : .yielded
      }
      if let event = pull(from: output, demand: demand) { return event }
    }
  }

  /// Gives `sink` the values that further polls with demand would, until it returns `false`. Call it
  /// after a poll that gave a value, and poll again afterwards: it may stop at any point.
  ///
  /// It works only in a chain that handles each value at once. There it takes the source's values
  /// through the stages in one loop, so that no poll has to go up the chain for each.
  package func push(to sink: (borrowing Item) -> Bool) {
    guard let output, let source = output.pushSource, mayPush else { return }
    state.clock.holdAlarms()
    defer { for alarm in state.clock.releaseAlarms() { alarm.startTimer() } }
    source.pushValues { item in
      state.meter.spend(steps: Input.stepsPerPoll)
      if output.push(&item) {
        state.meter.spend(bytes: item.payload.size)
        guard mayEmitAtOnce else {
          value = item
          return false
        }
        guard sink(item) else { return false }
      }
      return !output.context.isWoken && mayPush
    }
  }

  /// Whether nothing has to go out ahead of a value.
  private var mayEmitAtOnce: Bool { state.notices.isEmpty && !state.memory.isReclaimed }

  private var mayPush: Bool { mayEmitAtOnce && !state.mustYield && state.memory.isWithinLimits }

  /// Has the poll in progress yield before it takes another value. Call it when that poll is
  /// suspended: an operator that has found one input empty must look at it again before it reads the
  /// others, since values may arrive in all of them meanwhile.
  package func pollWasSuspended() { state.budget.exhaust() }

  /// Lets a run that has stalled try again. Poll it next.
  package func tryAgain() {
    state.stall.end(at: state.now)
    state.memory.beginAttempt()
    state.budget.renew()
    state.beginEvent()
    state.wakeSourcesWaitingForMemory()
  }

  /// Releases every timer and reader. Later polls are `pending`, and nothing wakes.
  package func cancel() {
    isWaiting = false
    isSuspended = false
    output = nil
    value = nil
    completion = nil
    state.notices = NoticeQueue()
    _ = state.memory.removeWaitingSources()
  }

  /// Like `cancel`, for a run whose state continues in another. Its stages report no cancellation.
  package func supersede() {
    state.isSuperseded = true
    cancel()
  }

  /// Whether any of its timers is running, so that the mere passing of time changes its state.
  package var hasTimers: Bool { state.clock.hasRunningAlarms }

  /// Takes an incremental snapshot, at any time between two polls. The first has all parts, and
  /// replaces whatever the run was restored from. Each later one has only those that have changed.
  package func saveChanges() -> Snapshot {
    let outline = partRegistry == nil ? outline() : nil
    partRegistry = partRegistry ?? PartRegistry()
    return Snapshot(
      into: Archive(savingWith: partRegistry), outline: outline, largeValues: &largeValues,
      saving: transfer)
  }

  /// Takes a snapshot that is whole by itself. It does not affect what `saveChanges` returns.
  package func saveAll() -> Snapshot {
    var none = LargeValues()
    return Snapshot(
      into: Archive(savingWith: nil), outline: outline(), largeValues: &none, saving: transfer)
  }

  private func transfer(_ archive: Archive) {
    archive.date = state.environment.loop.date
    // Stages that an edit adds need the run's clock as they start. Version 1 has it last.
    if archive.version >= 2 { state.transfer(archive) }
    archive.transfer(&output)
    archive.transfer(&value)
    archive.transfer(&completion)
    archive.transfer(&isWaiting)
    if archive.version < 2 { state.transfer(archive) }
    guard archive.isRestoring, !archive.isDamaged else { return }
    for alarm in archive.restoredAlarms.sorted(by: { $0.settingNumber < $1.settingNumber }) {
      alarm.startTimer()
    }
  }

  private func nextWaitingEvent(demand: Bool) -> RunEvent? {
    if !state.notices.isEmpty, let notice = state.notices.next(includingGaps: demand) {
      return notice
    }
    if value != nil { return demand ? value.take().map(RunEvent.value) : nil }
    guard completion != nil else { return nil }
    return state.notices.next(includingGaps: true)
      ?? completion.take().map { .signal(.completion($0)) }
  }

  /// Returns a value that can go out at once. Anything else is left for `nextWaitingEvent`.
  private func pull(from input: Input, demand: Bool) -> RunEvent? {
    do {
      switch try input.poll(demand: demand) {
      case .value(let item):
        state.meter.spend(bytes: item.payload.size)
        if mayEmitAtOnce { return .value(item) }
        value = item
      case .finished: completion = .finished
      case .pending: break
      }
    } catch {
      guard case .failed(let failure, _, _) = error else { return nil }
      // A snapshot of version 1 may hold a failure that is already on its way.
      if state.isDurable {
        state.stall.replaceError(with: failure)
      } else {
        completion = .failure(failure)
      }
    }
    guard completion != nil else { return nil }
    output = nil
    _ = state.memory.removeWaitingSources()
    return nil
  }

  /// The next poll fails the run. A subscriber that has no demand is polled too, so it comes soon.
  private func giveUpMemory() {
    guard output != nil else { return }
    state.memory.isReclaimed = true
    wakeIfWaiting()
    wakeIfSuspended()
  }

  /// No operator can catch this failure, since the run would then still hold the memory.
  private func failForMemory() {
    state.memory.isReclaimed = false
    guard output != nil else { return }
    output = nil
    value = nil
    completion = .failure(.allRunsMemory)
    state.memory.updateAccount()
  }

  private func wakeIfSuspended() {
    guard isSuspended else { return }
    isSuspended = false
    wake()
  }

  private func wakeIfWaiting() {
    guard isWaiting else { return }
    isWaiting = false
    wake()
  }
}
