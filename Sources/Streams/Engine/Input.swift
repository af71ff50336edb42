import Core
package import Signals

/// An edge of a run: a stage's handle on one stage upstream of it. The input owns that stage, so
/// dropping the input cancels it and everything further upstream.
///
/// An input belongs to its run's loop. It enforces these rules, so that no operator has to:
///
/// - A stage is polled only if it was woken, its demand changed, or its last poll was not pending.
/// - Its work counts against the run's budget, and its memory against the run's limit.
/// - It ends once. It is then released, and every later poll repeats the ending.
/// - In a durable run, a failure that nothing would handle stalls the run and leaves the stage
///   intact.
package final class Input {
  package typealias Failure = StreamError
  /// Subscribes: makes the stage, and any inputs of its own.
  package typealias Start = (Context) throws(Failure) -> any Operator

  /// A stage that has yet to be subscribed to.
  private struct Unstarted {
    let start: Start
    /// Why the last attempt to subscribe failed, until a poll has thrown it.
    var error: StreamError?
  }

  /// The memory that a stage takes before it holds any value.
  private static let baseFootprint = 384
  private static let stepsPerSubscription = 32
  static let stepsPerPoll = 4

  // What `push` reads comes first, so that it shares a cache line.
  private var stage: (any Operator)?
  private var footprint = 0
  private var fixedFootprint = baseFootprint
  private let run: RunState
  let location: StageLocation
  let context: Context
  private var ending: End?
  /// Set while the run is being restored, and in a durable run after a subscription that failed.
  private var unstarted: Unstarted?
  /// Values that an edit has left on this edge. They are emitted before the stage's own.
  private var carried = SegmentedQueue<Item>()
  /// If the last poll returned `pending`, the demand that it had.
  private var pendingDemand: Bool?

  init(at location: StageLocation, context: Context, isPostponed: Bool, start: @escaping Start) {
    self.location = location
    self.context = context
    run = context.run
    if isPostponed { unstarted = Unstarted(start: start) } else { subscribe(start) }
  }

  deinit { release() }

  /// Whether the stage has ended and there is no value left to emit.
  package var hasEnded: Bool { ending != nil && carried.isEmpty }

  /// Polls the stage, unless nothing can have changed. After the end, every poll repeats the
  /// ending.
  package func poll(demand: Bool) throws(Halt) -> Poll {
    guard carried.isEmpty else { return pollCarried(demand: demand) }
    if let ending { return try ending.poll() }
    guard needsPoll(demand: demand) else { return .pending }
    try context.yieldIfExhausted()
    context.isWoken = false
    pendingDemand = nil
    do {
      let poll = try pollStage(demand: demand)
      switch poll {
      case .value(let item):
        assert(demand, "A stage returned a value that nobody asked for")
        context.tracer?(.value(item))
      case .pending: pendingDemand = demand
      case .finished(let order): end(End(at: order))
      }
      // The poll is charged after it returns. If it were charged first, a long chain could spend
      // the whole budget on the way up and never reach the stage that has work.
      context.meter.spend(steps: Self.stepsPerPoll)
      return poll
    } catch {
      guard case .failed(let failure, let order, let causeSequence) = error else { throw error }
      return try fail(with: failure, at: order, causeSequence: causeSequence)
    }
  }

  /// The chain's source, if every stage has just given a value and has nothing else to do.
  var pushSource: (any PushSource)? {
    guard carried.isEmpty, pendingDemand == nil, !context.isWoken, context.tracer == nil else {
      return nil
    }
    switch stage?.pushRoute {
    case .through(let upstream): return upstream.pushSource
    case .source(let source): return source
    case .blocked, nil: return nil
    }
  }

  /// Takes a value through a chain as if its source had emitted it, which costs much less than
  /// polling. The chain must have a `pushSource`, or else be idle: its last poll had demand and was
  /// `pending`, and nothing has woken it since.
  ///
  /// Returns `true` if the chain made exactly one value of it, which is then in `item`. If anything
  /// more is to come of it, such as several values or an ending, the stage is woken for a poll.
  package func push(_ item: inout Item) -> Bool {
    do {
      let hasValue = try stage?.push(&item) ?? false
      run.meter.spend(steps: Self.stepsPerPoll)
      if updateFootprint() { try checkLimitOnMemory() }
      return hasValue
    } catch {
      context.wake()
      // The next poll throws the failure again.
      if case .failed(let failure, let order, let causeSequence) = error {
        _ = try? fail(with: failure, at: order, causeSequence: causeSequence)
      }
      return false
    }
  }

  /// Adds the memory that `push` uses.
  package func addMemory(to list: inout PrefetchList) {
    list.add(self)
    (stage as? Transforming)?.addMemory(to: &list)
  }

  func needsPoll(demand: Bool) -> Bool { context.isWoken || pendingDemand != demand }

  private func pollCarried(demand: Bool) -> Poll {
    context.isWoken = false
    pendingDemand = demand ? nil : false
    guard demand, let item = carried.popFirst() else { return .pending }
    return .value(item)
  }

  private func subscribe(_ start: @escaping Start) {
    let isOutermost = run.budget.beginSubscription()
    defer { if isOutermost { run.budget.endSubscription() } }
    context.meter.spend(steps: Self.stepsPerSubscription)
    do {
      stage = try start(context)
      for result in context.recordedResults { fixedFootprint += result.footprint }
      updateFootprint()
    } catch  where run.isDurable {
      unstarted = Unstarted(start: start, error: error)
      context.recordedResults = []
    } catch {
      end(End(failure: error, at: context.order))
    }
  }

  private func pollStage(demand: Bool) throws(Halt) -> Poll {
    if unstarted != nil { try subscribeAgain() }
    let poll: Poll
    do {
      poll = try stage?.poll(demand: demand, in: context) ?? .pending
    } catch {
      if case .yield = error { try checkMemory() }
      throw error
    }
    try checkMemory()
    return poll
  }

  /// Throws the error of the last attempt to subscribe or, if that has been thrown, tries again.
  private func subscribeAgain() throws(Halt) {
    if unstarted?.error == nil, let start = unstarted.take()?.start { subscribe(start) }
    if let error = unstarted?.error.take() { throw .failed(error, context.order) }
  }

  /// Ends the stage with a failure, unless a durable run stalls on it or only skips a value.
  private func fail(with error: StreamError, at order: EventOrder, causeSequence: UInt64)
    throws(Halt) -> Poll
  {
    var ending = End(failure: error, at: order, causeSequence: causeSequence)
    if run.isDurable {
      guard context.disposition(of: error, causedByValue: false) == .propagates else {
        context.stall(on: error)
        throw .yield
      }
      if case .innerPublisher(let origin) = context.role {
        ending.causeSequence = origin.sequence
        if !context.hasHandlerDownstream {
          context.reportSkip(of: origin.payload, because: error)
          ending = End(at: order)
        }
      }
    }
    run.propagatingFailure = ending.failure == nil ? nil : ending
    end(ending)
    run.propagatingFailure = nil
    return try ending.poll()
  }

  private func checkMemory() throws(Halt) {
    updateFootprint()
    try checkLimitOnMemory()
  }

  private func checkLimitOnMemory() throws(Halt) {
    if let error = run.accountForMemory() { throw .failed(error, context.order) }
  }

  /// Returns whether it has changed.
  @discardableResult
  private func updateFootprint() -> Bool {
    var newFootprint = 0
    if let ofStage = stage?.footprint { newFootprint = fixedFootprint + ofStage }
    guard newFootprint != footprint else { return false }
    run.memory.add(newFootprint - footprint)
    footprint = newFootprint
    return true
  }

  private func end(_ ending: End) {
    self.ending = ending
    context.tracer?(.signal(.completion(ending.completion)))
    release()
  }

  private func release() {
    context.detach()
    stage = nil
    unstarted = nil
    updateFootprint()
  }
}

// Saving and restoring. `ChainArchiver` calls these for each stage, from the last to the source.
extension Input {
  /// Saves the stage as a `StageRecord`.
  func save(to archive: Archive) {
    StageRecord.saveFields(stageID: location.id, to: archive) {
      stage?.transfer(archive, in: context)
    }
    var record = StageRecord(carried: carried)
    if let ending {
      record.state = .ended(ending)
    } else if let stage {
      record.state = .running
      record.inTransit = stage.valuesInTransit
      record.recordedResults = context.recordedResults
    }
    if ending != nil || stage?.holdsState == true { archive.markHoldingState(stageID: location.id) }
    record.transferTrailer(archive)
    carried = record.carried
  }

  /// Subscribes, and gives the stage the state in `record`. Returns the error if subscribing fails.
  func restore(_ record: StageRecord, replayingResults: Bool, from archive: Archive) -> StreamError?
  {
    guard let start = unstarted.take()?.start else { return nil }
    if replayingResults { context.resultsToReplay = record.recordedResults[...] }
    subscribe(start)
    context.resultsToReplay = []
    guard stage != nil else { return subscriptionError }
    archive.restore(from: record.fields) { stage?.transfer(archive, in: context) }
    updateFootprint()
    return nil
  }

  /// Subscribes to a stage that has no saved state. Returns the error if that fails.
  func startAfresh(isInserted: Bool, byEdit: Bool) -> StreamError? {
    guard let start = unstarted.take()?.start else { return nil }
    run.isRestoring = false
    context.isInserted = isInserted
    run.isStartingAddedStage = byEdit
    subscribe(start)
    run.isStartingAddedStage = false
    context.isInserted = false
    run.isRestoring = true
    return subscriptionError
  }

  func restoreAsEnded(_ ending: End) {
    unstarted = nil
    self.ending = ending
  }

  func releaseInputOfStage() -> Item? {
    defer { updateFootprint() }
    return stage?.releaseInput()
  }

  /// Leaves values on this edge, behind any that are there.
  func carry(_ items: [Item]) { for item in items { carried.append(item) } }

  /// Restores from version 1, which nests each input's fields in its consumer's and has no stage
  /// ids.
  func restoreVersion1(from archive: Archive, sharingFieldsOf consumer: Context? = nil) {
    let start = unstarted.take()?.start
    archive.require(start != nil)
    var recordedResults = Array(consumer?.resultsToReplay ?? [])
    if consumer == nil {
      archive.transfer(&ending)
      guard ending == nil else { return }
      archive.transfer(&recordedResults)
    }
    context.resultsToReplay = recordedResults[...]
    if let start, !archive.isDamaged { subscribe(start) }
    archive.require(stage != nil)
    stage?.transfer(archive, in: context)
    context.resultsToReplay = []
    updateFootprint()
  }

  private var subscriptionError: StreamError? { unstarted?.error ?? ending?.failure }
}
