import Core
import Operators
import Signals
import Streams
import Subjects

/// A run of a pipeline that is this subscriber's own, and ends with its connection.
final class RunFeed: Feed {
  /// While the socket is full, warnings beyond this many are only counted.
  private static let maxHeldEvents = 16

  private let run: Run
  private let tag: PipelinePosition.Tag
  private let name: Name?
  private let wake: () -> Void
  private let didSpend: (_ steps: Int) -> Void
  private var permit: RunPermit?

  /// What the run has said, and the subscriber is yet to hear.
  private var held = Deque<FeedEvent>()
  private var droppedWarnings = 0
  private var valueCount = 0

  init(
    _ instance: PipelineInstance, permit: RunPermit, in environment: RunEnvironment, trace: Trace?,
    wake: @escaping () -> Void
  ) {
    self.run = instance.pipeline.start(
      instance.arguments, in: environment, trace: trace, wake: wake)
    self.didSpend = environment.services.didSpend
    self.tag = instance.tag
    self.name = instance.name
    self.permit = permit
    self.wake = wake
  }

  var position: EventID { .pipeline(PipelinePosition(tag: tag, place: .run(values: valueCount))) }
  var lag: Int? { nil }

  func next(demand: Int) -> FeedEvent? {
    if let event = held.popFirst() { return event }
    var values: [Batch.Value] = []
    var weight = 0
    while held.isEmpty, weight < Page.size / 2, values.isEmpty || values.count < demand {
      let event = poll(demand: demand > 0)
      if case .pending = event { break }
      if case .value(let item) = event {
        valueCount += 1
        let value = Batch.Value(bytes: item.encoded, id: position, time: item.time)
        weight += value.weight
        values.append(value)
      } else {
        keep(event)
      }
    }
    return values.isEmpty
      ? held.popFirst() : .values(Batch(values, from: StreamName(pipeline: name)))
  }

  func hold() {
    while permit != nil {
      let event = poll(demand: false)
      if case .pending = event { return }
      if case .yielded = event { return wake() }
      keep(event)
    }
  }

  /// A run keeps its gaps within its stages, and they go with it.
  func takeUntoldGap() -> FeedEvent? { nil }

  func close() {
    run.cancel()
    permit = nil
  }

  private func poll(demand: Bool) -> RunEvent {
    let steps = run.steps
    defer { didSpend(run.steps - steps) }
    return run.poll(demand: demand)
  }

  private func keep(_ event: RunEvent) {
    switch event {
    case .value, .pending:
      break
    case .yielded:
      held.append(.yield)
    case .signal(.warning(let error, _)), .skipped(let error, _), .stalled(let error):
      keep(warning: error)
    case .signal(let signal):
      held.append(.signal(signal))
      if case .completion = signal { permit = nil }
    }
  }

  private func keep(warning error: StreamError) {
    guard held.count < Self.maxHeldEvents else {
      droppedWarnings += 1
      return
    }
    held.append(.signal(.warning(error, suppressed: droppedWarnings)))
    droppedWarnings = 0
  }
}
