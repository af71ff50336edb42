package import Core
package import JSON
package import Signals

/// A stage's handle on its run: the environment, the budget, the subscriber, and the stage
/// downstream, which is called its consumer.
///
/// Each `Input` has one context, and it belongs to the run's loop. A context refers only downstream
/// and a stage owns only what is upstream, so they form no reference cycle. Once its stage has
/// ended, a context is detached and waking it does nothing.
package final class Context {
  /// High enough that one turn's budget can queue only a few dozen notices.
  private static let stepsPerNotice = 256

  let run: RunState
  private var consumer: Context?
  /// Whether something has happened to the stage, or upstream of it, since its last poll.
  var isWoken = false
  var onWake: (() -> Void)?
  /// Set if the stage and all that is upstream of it are saved as a part.
  var part: PartSet.Part?
  /// Receives this stage's values and its completion, when a simulation traces the run.
  private(set) var tracer: ((RunEvent) -> Void)?
  /// The tracer of this stage, or else of the nearest one downstream that has one.
  private var noticeTracer: ((RunEvent) -> Void)?
  /// The results of `recording`, which are saved with the stage.
  var recordedResults: [Payload] = []
  /// While the stage is being restored, the saved results that `recording` has yet to return.
  var resultsToReplay: ArraySlice<Payload> = []
  /// What the consumer does if this stage fails.
  let role: FailureRole
  /// A stage that replaces upstream's error sets this, so that a durable run can tell what a
  /// handler downstream would get without sending the failure there.
  package var mapFailure: ((StreamError) -> StreamError)?
  /// True while an edit subscribes to this stage in the middle of a running chain. The stage starts
  /// empty, but its upstream is restored.
  package internal(set) var isInserted = false

  /// The `StageLocation.id` of the stage.
  package let stageID: Int

  init(run: RunState, stageID: Int, consumer: Context?, role: FailureRole = .passesOn) {
    self.stageID = stageID
    self.role = role
    self.run = run
    self.consumer = consumer
    noticeTracer = consumer?.noticeTracer
  }

  package var environment: any Environment { run.environment }
  package var limits: Limits { run.limits }
  /// Counts the run's work. A stage pays here for anything that costs more than a plain poll.
  package var meter: Meter { run.meter }
  /// The event that the run is handling.
  package var order: EventOrder { run.events.current }
  /// The event during which the run first subscribed.
  package var firstOrder: EventOrder { run.events.first }
  /// The run's own clock. It starts at zero, and stands still from a save to the restore.
  package var now: Instant { run.now }
  /// The wall-clock time.
  package var date: Timestamp { environment.loop.date }

  /// Whether this stage's values go straight to the subscriber.
  package var isOutermost: Bool { consumer == nil }

  /// True while a stage is subscribed to only so that its state can be restored. It must have no
  /// side effects, such as opening a reader, until its `transfer`, which follows at once.
  package var isRestoring: Bool { run.isRestoring }

  /// True while a stage is subscribed to because an edit has added it. It begins at the edit, and not
  /// at the event that caused the subscription around it.
  package var isAddedByEdit: Bool { run.isStartingAddedStage }

  /// Whether this is an `always` run. There a failure skips one value or stalls the run, rather
  /// than ending it.
  package var isDurable: Bool { run.isDurable }

  /// Whether the run is being replaced by one that continues from its state. Its stages must not
  /// report that as a cancellation.
  package var isSuperseded: Bool { run.isSuperseded }

  /// If the stage is being released because of a failure, that failure. A source reads it to decide
  /// where a `retry` resumes.
  package var propagatingFailure: End? { run.propagatingFailure }

  /// When the run last tried again after a stall.
  package var lastAttempt: Instant? { run.stall.lastAttempt }

  /// This context, and then each downstream of it.
  private var pathToSubscriber: some Sequence<Context> { sequence(first: self, next: \.consumer) }

  /// The steps that the subscription in progress has taken. Subscribing cannot yield, so whoever
  /// does expensive work in it checks this against a limit.
  package var stepsSubscribing: Int { run.budget.stepsSubscribing }

  /// Subscribes to a stage with `start`, and returns it as an input of this one. If `start` throws,
  /// the input fails with that error.
  ///
  /// While the run is being restored, `start` is not called until the input is transferred.
  package func makeInput(
    at location: StageLocation, role: FailureRole = .passesOn, _ start: @escaping Input.Start
  ) -> Input {
    let isUpstreamOfInsertion = isInserted && !location.isEndOfChain
    let input = Input(
      at: location, context: Context(run: run, stageID: location.id, consumer: self, role: role),
      isPostponed: isRestoring || isUpstreamOfInsertion, start: start)
    if isUpstreamOfInsertion { run.upstreamOfInsertion = input }
    return input
  }

  /// Computes a value that may differ each time, such as an argument that uses `random`. During a
  /// subscription the result is recorded, so that a restored stage gets the same one.
  package func recording(_ compute: () throws(StreamError) -> JSON) throws(StreamError) -> JSON {
    guard run.budget.isSubscribing else { return try compute() }
    let replayed = resultsToReplay.popFirst()
    let result = if let replayed { replayed } else { Payload(checked: try compute()) }
    recordedResults.append(result)
    return result.value
  }

  /// Sends `tracer` what this stage emits, and the notices of this stage and of untraced ones
  /// upstream.
  package func trace(to tracer: @escaping (RunEvent) -> Void) {
    self.tracer = tracer
    noticeTracer = tracer
  }

  /// Has this stage polled soon. It marks every stage from here to the subscriber, so that the next
  /// poll of the run reaches it.
  ///
  /// Whatever changes a stage's state outside its poll must call this, so that it is saved again.
  package func wake() {
    var next: Context? = self
    while let context = next, !context.isWoken {
      context.isWoken = true
      context.onWake?()
      next = context.consumer
    }
    // The stages from here on know of an earlier wake, but they may have been saved since.
    while let context = next {
      context.part?.markChanged()
      next = context.consumer
    }
  }

  /// Yields if the budget is spent, or the run is suspended or stalled. Call it before expensive
  /// work.
  package func yieldIfExhausted() throws(Halt) {
    if run.mustYield { throw .yield }
  }

  /// Sends a gap, a reset or a warning straight to the subscriber, bypassing the stages downstream.
  package func report(_ signal: Signal) { report(Notice(signal: signal)) }

  private func report(_ notice: Notice) {
    meter.spend(steps: Self.stepsPerNotice)
    run.notices.append(notice)
    noticeTracer?(notice.event)
  }

  /// Makes any later `wake` harmless.
  func detach() {
    consumer = nil
    onWake = nil
    part = nil
    mapFailure = nil
    recordedResults = []
  }

  /// Starts a new event for something that is neither a publish nor a timer, such as an HTTP reply,
  /// and wakes the stage. Returns the event's order.
  package func wakeForExternalEvent() -> EventOrder {
    run.beginEvent()
    defer { wake() }
    return order
  }

  /// Stops the whole run until the returned closure is called, which must happen exactly once.
  ///
  /// A stage does this while it waits for the store. If it only returned `pending`, other stages
  /// would overtake it, and the order of the output would depend on the speed of the disk. Pass
  /// `publishing` if the wait is for the run's own publish, which then counts as part of the
  /// current event.
  package func suspend(publishing: Bool) -> () -> Void {
    run.suspensions.begin()
    return { [run] in
      let onResume = run.suspensions.end()
      if publishing { run.events.countOwnPublish() }
      onResume?()
    }
  }

  package func yieldIfSuspended() throws(Halt) {
    if !run.suspensions.isEmpty { throw .yield }
  }
}

// MARK: Failures

extension Context {
  /// Deals with a value that the stage could not handle. It either warns and returns, so that the
  /// stage skips the value, or throws the failure.
  package func reject(_ item: Item, as rejection: Rejection) throws(Halt) {
    if case .fail(let error) = rejection,
      !isDurable || disposition(of: error, causedByValue: true) != .skipsValue
    {
      throw .failed(error, item.order, causeSequence: item.sequence)
    }
    reportSkip(of: item.payload, because: rejection.error)
  }

  /// Warns that a value was skipped. A durable run also reports the value, for its list of
  /// failures.
  package func reportSkip(of value: Payload, because error: StreamError) {
    report(Notice(signal: .warning(error), skippedValue: isDurable ? value : nil))
  }

  /// Decides what a failure of this stage does to a durable run, from the roles of the stages
  /// downstream. `causedByValue` is true if the stage failed on a value that it was given.
  func disposition(of error: StreamError, causedByValue: Bool) -> FailureDisposition {
    var disposition = causedByValue ? FailureDisposition.skipsValue : .stallsRun
    var mapped = error
    for context in pathToSubscriber {
      if context !== self { mapped = context.mapFailure?(mapped) ?? mapped }
      switch context.role {
      case .passesOn: break
      case .handles: return .propagates
      case .handlesIf(let accepts) where accepts(mapped): return .propagates
      case .handlesIf, .retriesExhausted: disposition = .stallsRun
      // A `limit` is no fault of the value, so it is no reason to skip that.
      case .innerPublisher where error.code != "limit": disposition = .propagates
      case .innerPublisher: break
      }
    }
    return disposition
  }

  /// Whether a `catch`, a `replaceError` or a `retry` stands anywhere downstream.
  var hasHandlerDownstream: Bool {
    pathToSubscriber.contains { context in
      switch context.role {
      case .handles, .handlesIf, .retriesExhausted: true
      case .passesOn, .innerPublisher: false
      }
    }
  }

  /// Stalls the run. The error is mapped as it would have been on its way to the subscriber.
  func stall(on error: StreamError) {
    guard run.stall.error == nil else { return }
    let mapped = pathToSubscriber.dropFirst().reduce(error) { $1.mapFailure?($0) ?? $0 }
    run.stall.begin(with: mapped)
  }

  /// Whether some source has returned `pending` only because of `mustWaitForMemory`.
  package var hasSourcesWaitingForMemory: Bool { run.memory.hasWaitingSources }

  /// A source asks this before it emits a value, and returns `pending` if it is true.
  ///
  /// It is true only in a durable run that is over its limit on memory. That run first emits what
  /// it holds, and then either wakes the source or, if it still holds too much, stalls.
  package func mustWaitForMemory() -> Bool {
    guard run.isDurable, !run.memory.isWithinLimits else { return false }
    run.memory.addWaitingSource(self)
    return true
  }
}
