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
  package var meter: Meter { run.meter }
  /// The age of the event being handled.
  package var order: EventOrder { run.order }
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
  package var lastAttempt: Instant? { run.lastAttempt }

  /// This context, and then each downstream of it.
  var pathToSubscriber: some Sequence<Context> { sequence(first: self, next: \.consumer) }

  /// The work done for the subscription under way, which cannot yield.
  package var stepsSubscribing: Int { run.subscriptionStart.map { meter.steps - $0 } ?? 0 }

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
    guard run.subscriptionStart != nil else { return try compute() }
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
    if run.isExhausted { throw .yield }
  }

  /// Tells the subscriber, passing the operators by.
  package func report(_ signal: Signal) { report(Notice(signal: signal)) }

  func report(_ notice: Notice) {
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
}
