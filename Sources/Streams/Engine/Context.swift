package import Core
package import JSON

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
  /// The results of `remembering`. While restoring, those that are yet to be asked for come first.
  var memories = Deque<Payload>()

  init(run: RunState, consumer: Context?) {
    self.run = run
    self.consumer = consumer
    noticeTracer = consumer?.noticeTracer
  }

  package var environment: any Environment { run.environment }
  package var limits: Limits { run.limits }
  package var meter: Meter { run.meter }
  /// The age of the event being handled.
  package var age: Age { run.age }
  /// The run's own clock. It starts at zero, and stands still from a save to the restore.
  package var now: Instant { run.now }

  /// Whether this stage's values go straight to the subscriber.
  package var isOutermost: Bool { consumer == nil }

  /// True while a stage is subscribed to only so that its state can be put back. It must then
  /// leave the world alone until its `transfer`, which follows at once.
  package var isRestoring: Bool { run.isRestoring }

  /// The work done for the subscription under way, which cannot yield.
  package var stepsSubscribing: Int { run.subscriptionStart.map { meter.steps - $0 } ?? 0 }

  /// Adds an input to this stage. If `start` throws, the input fails with that error.
  ///
  /// While the run is being restored, `start` is put off until the input is transferred.
  package func makeInput(_ start: @escaping Input.Start) -> Input {
    Input(context: Context(run: run, consumer: self), start: start)
  }

  /// For what a stage computes while subscribing, and might not compute the same again. A restored
  /// stage gets the first result back.
  package func remembering(_ compute: () throws(StreamError) -> JSON) throws(StreamError) -> JSON {
    guard run.subscriptionStart != nil else { return try compute() }
    let recalled = isRestoring ? memories.popFirst() : nil
    let result = if let recalled { recalled } else { Payload(checked: try compute()) }
    memories.append(result)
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
  package func report(_ notice: Notice) {
    meter.spend(steps: Self.stepsPerNotice)
    run.notices.append(notice)
    noticeTracer?(notice.event)
  }

  /// Makes any later `wake` harmless.
  func detach() {
    consumer = nil
    onWake = nil
    memories = Deque()
  }
}
