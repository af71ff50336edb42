package import Core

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

  init(run: RunState, consumer: Context?) {
    self.run = run
    self.consumer = consumer
  }

  package var environment: any Environment { run.environment }
  package var limits: Limits { run.limits }
  package var meter: Meter { run.meter }
  /// The age of the event being handled.
  package var age: Age { run.age }

  /// Adds an input to this stage. If `start` throws, the input fails with that error.
  package func makeInput(_ start: (Context) throws(StreamError) -> any Operator) -> Input {
    Input(context: Context(run: run, consumer: self), start: start)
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
  }

  /// Makes any later `wake` harmless.
  func detach() {
    consumer = nil
    onWake = nil
  }
}
