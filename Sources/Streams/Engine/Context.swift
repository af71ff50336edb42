package import Core
package import JSON
package import Signals

/// A stage's place in its run: its way to the environment, the subscriber and its own consumer.
///
/// A context points only downstream, and stages own only what is upstream, so there are no cycles.
package final class Context {
  /// Dear enough that one budget can queue only a few dozen.
  private static let stepsPerNotice = 256

  let run: RunState
  private var consumer: Context?
  var isWoken = false
  var onWake: (() -> Void)?
  /// Hears this stage's values and its completion.
  private(set) var tracer: ((RunEvent) -> Void)?
  /// The tracer of this stage, or else of the nearest one downstream that has one.
  private var noticeTracer: ((RunEvent) -> Void)?
  /// The results of `recording`.
  var recordedResults: [Payload] = []
  /// While the stage is restored, the results that it had and is yet to ask for.
  var resultsToReplay: ArraySlice<Payload> = []
  let role: FailureRole
  /// Set by a stage that passes a failure on as another one.
  package var mapFailure: ((StreamError) -> StreamError)?
  /// True while an edit adds this stage to a chain that is running. Its upstream is then restored.
  package internal(set) var isInserted = false

  /// The `StageLocation.id` of its stage.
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
  package var meter: Meter { run.budget.meter }
  /// The age of the event being handled.
  package var order: EventOrder { run.events.current }
  /// The run's own clock. It starts at zero, and stands still from a save to the restore.
  package var now: Instant { run.now }
  /// The system's clock.
  package var date: Timestamp { environment.loop.date }

  /// Whether this stage's values go straight to the subscriber.
  package var isOutermost: Bool { consumer == nil }

  /// True while a stage is subscribed to only so that its state can be put back. It must then
  /// leave the world alone until its `transfer`, which follows at once.
  package var isRestoring: Bool { run.isRestoring }

  /// Whether failures cost one value or stall the run, rather than end it.
  package var isDurable: Bool { run.isDurable }

  /// Whether the run is being dropped for another that goes on from its state, which is no cancel.
  package var isSuperseded: Bool { run.isSuperseded }

  /// While stages are dropped because of a failure that travels, that failure.
  package var propagatingFailure: End? { run.propagatingFailure }

  /// When the run last tried again after a stall.
  package var lastAttempt: Instant? { run.stall.lastAttempt }

  /// This context, and then each downstream of it.
  private var pathToSubscriber: some Sequence<Context> { sequence(first: self, next: \.consumer) }

  /// The work done for the subscription under way, which cannot yield.
  package var stepsSubscribing: Int { run.budget.stepsSubscribing }

  /// Adds an input to this stage. If `start` throws, the input fails with that error.
  ///
  /// While the run is being restored, `start` is put off until the input is transferred.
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

  /// For what a stage computes while subscribing, and might not compute the same again. A restored
  /// stage gets the first result back.
  package func recording(_ compute: () throws(StreamError) -> JSON) throws(StreamError) -> JSON {
    guard run.budget.isSubscribing else { return try compute() }
    let replayed = resultsToReplay.popFirst()
    let result = if let replayed { replayed } else { Payload(checked: try compute()) }
    recordedResults.append(result)
    return result.value
  }

  /// Reports what this stage emits, and the notices that it and its untraced inputs raise.
  package func trace(to tracer: @escaping (RunEvent) -> Void) {
    self.tracer = tracer
    noticeTracer = tracer
  }

  /// Has this stage polled soon, by marking the path from it to the subscriber.
  package func wake() {
    var next: Context? = self
    while let context = next, !context.isWoken {
      context.isWoken = true
      context.onWake?()
      next = context.consumer
    }
  }

  package func yieldIfExhausted() throws(Halt) {
    if run.mustYield { throw .yield }
  }

  /// Tells the subscriber, passing the operators by.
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
    mapFailure = nil
    recordedResults = []
  }

  /// Wakes the stage for news from outside that is neither a publish nor a timer, and gives its age.
  package func wakeForExternalEvent() -> EventOrder {
    run.beginEvent()
    defer { wake() }
    return order
  }

  /// Stops the whole run, as a yield does, until the result is called. It is for the store, which
  /// should seem to take no time: a stage that was merely pending would be overtaken by the others.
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
  /// Warns of a value that is skipped, or fails the stream with it.
  package func reject(_ item: Item, as rejection: Rejection) throws(Halt) {
    if case .fail(let error) = rejection,
      !isDurable || disposition(of: error, causedByValue: true) != .skipsValue
    {
      throw .failed(error, item.order, causeSequence: item.sequence)
    }
    reportSkip(of: item.payload, because: rejection.error)
  }

  /// A durable run keeps a list of such values. Any other only warns.
  package func reportSkip(of value: Payload, because error: StreamError) {
    report(Notice(signal: .warning(error), skippedValue: isDurable ? value : nil))
  }

  /// - Parameter isOfValue: Whether the stage failed on a value that it was given.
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

  /// Stops the run where it is, with the error as its subscriber would have got it.
  func stall(on error: StreamError) {
    guard run.stall.error == nil else { return }
    let mapped = pathToSubscriber.dropFirst().reduce(error) { $1.mapFailure?($0) ?? $0 }
    run.stall.begin(with: mapped)
  }

  /// For a source that is about to bring in a value, and is to be pending if this is true. A durable
  /// run that holds too much first hands on what it can, and stalls only if that is not enough.
  package func mustWaitForMemory() -> Bool {
    guard run.isDurable, run.memoryShortage != nil else { return false }
    run.memory.addWaitingSource(self)
    return true
  }
}
