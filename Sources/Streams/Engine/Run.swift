/// One subscription to a pipeline, as its subscriber sees it. It belongs to one loop.
package final class Run {
  /// Steps between yields: about a millisecond's worth.
  package static let standardBudget = 20_000

  private let state: RunState
  private let identity: () -> [UInt8]
  private let wake: () -> Void
  private var output: Input?
  /// A value and an ending wait here while the notices that came before them go out.
  private var value: Item?
  private var completion: Completion?
  private var isWaiting = false
  private var isSuspended = false
  /// Those of the last snapshot.
  private var shelves: Set<Int> = []
  /// The sequence of the publish that made the run fail, if that is known.
  package private(set) var culprit: UInt64?

  /// Subscribes, and takes no value. `wake` is called only after a poll that was `pending`.
  ///
  /// `identity` says what this is a run of. Only a run with the same can go on from its snapshots.
  package convenience init(
    in environment: any Environment, identity: @escaping () -> [UInt8], meter: Meter, budget: Int,
    wake: @escaping () -> Void, start: @escaping Input.Start
  ) {
    let state = RunState(environment: environment, meter: meter, budget: budget)
    self.init(state, identity: identity, wake: wake, start: start)
  }

  /// Goes on where a snapshot was taken. Poll it next, as after subscribing.
  package convenience init(
    restoring snapshot: Snapshot, in environment: any Environment,
    identity: @escaping () -> [UInt8], meter: Meter, budget: Int, wake: @escaping () -> Void,
    start: @escaping Input.Start
  ) throws(SnapshotError) {
    let state = RunState(environment: environment, meter: meter, budget: budget)
    state.isRestoring = true
    self.init(state, identity: identity, wake: wake, start: start)
    try snapshot.restore(identity: identity(), into: transfer)
    shelves = Set(snapshot.parts.keys)
    state.isRestoring = false
    state.renewBudget()
    if isWaiting { state.beginEvent() }
    isWaiting = false
  }

  private init(
    _ state: RunState, identity: @escaping () -> [UInt8], wake: @escaping () -> Void,
    start: @escaping Input.Start
  ) {
    self.state = state
    self.identity = identity
    self.wake = wake
    state.beginEvent()
    let context = Context(run: state, consumer: nil)
    context.onWake = { [weak self] in self?.wakeIfWaiting() }
    state.onResume = { [weak self] in self?.wakeIfSuspended() }
    output = Input(context: context, start: start)
  }

  /// What the run holds, in bytes, as counted against `Limits.runMemory`.
  package var footprint: Int { state.footprint }

  /// The work that it has done so far.
  package var steps: Int { state.meter.steps }

  package func poll(demand: Bool) -> RunEvent {
    // A poll that no wake asked for is the subscriber's own event: a request.
    if isWaiting { state.beginEvent() } else { state.noticePublishes() }
    isWaiting = false
    while true {
      if let event = nextWaitingEvent(demand: demand) { return event }
      guard let output, output.mayHaveNews(demand: demand) else {
        state.renewBudget()
        (isWaiting, state.ownPublishes) = (true, 0)
        return .pending
      }
      guard !state.isExhausted else {
        state.renewBudget()
        isSuspended = state.suspensions > 0
        return isSuspended ? .pending : .yielded
      }
      pull(from: output, demand: demand)
    }
  }

  /// Releases every timer and reader. Later polls are `pending`, and nothing wakes.
  package func cancel() {
    (isWaiting, isSuspended) = (false, false)
    output = nil
    value = nil
    completion = nil
    state.notices = NoticeQueue()
  }

  /// Whether any of its timers is running, so that the mere passing of time changes its state.
  package var hasTimers: Bool { state.runningAlarms > 0 }

  /// Takes a snapshot, at any time between two polls. Of its parts it has only those that have
  /// changed since the last one, or since the run was restored.
  package func saveChanges() -> Snapshot {
    let archive = Archive()
    var snapshot = Snapshot(identity: identity(), into: archive, saving: transfer)
    snapshot.droppedShelves = shelves.subtracting(archive.shelves).sorted()
    shelves = archive.shelves
    return snapshot
  }

  private func transfer(_ archive: Archive) {
    archive.transfer(&output)
    archive.transfer(&value)
    archive.transfer(&completion)
    archive.transfer(&isWaiting)
    state.transfer(archive)
  }

  private func nextWaitingEvent(demand: Bool) -> RunEvent? {
    if let notice = state.notices.next(includingGaps: demand) { return notice }
    if value != nil { return demand ? value.take().map(RunEvent.value) : nil }
    guard completion != nil else { return nil }
    return state.notices.next(includingGaps: true) ?? completion.take().map(RunEvent.completed)
  }

  private func pull(from input: Input, demand: Bool) {
    do {
      switch try input.poll(demand: demand) {
      case .value(let item):
        state.meter.spend(bytes: item.payload.size)
        value = item
      case .finished: completion = .finished
      case .pending: break
      }
    } catch {
      if case .failed(let failure, let age) = error {
        (completion, culprit) = (.failure(failure), age.publish)
      }
    }
    if completion != nil { output = nil }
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
