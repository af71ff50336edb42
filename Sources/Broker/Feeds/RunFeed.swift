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
  private let requests: DemandLog
  private let turns: TurnScheduler.Participant
  private let tag: PipelinePosition.Tag
  private let name: Name?
  private let wake: () -> Void
  private let didSpend: (_ steps: Int) -> Void
  private var permit: RunPermit?
  /// What the run has said, and the subscriber is yet to hear. The values come first.
  private var values: [(bytes: [UInt8], time: Timestamp)] = []
  private var held = Deque<FeedEvent>()
  private var droppedWarnings = 0
  private var valueCount = 0

  init(
    _ instance: PipelineInstance, permit: RunPermit, in environment: RunEnvironment, trace: Trace?,
    demand: Demand, wake: @escaping () -> Void
  ) {
    requests = DemandLog(initial: demand.available)
    run = instance.pipeline.start(
      instance.arguments, in: environment, trace: trace, demand: requests, wake: wake)
    turns = TurnScheduler.Participant(of: environment.context.scheduler)
    didSpend = environment.services.didSpend
    tag = instance.tag
    name = instance.name
    self.permit = permit
    self.wake = wake
    turns.onSuspension = run.pollWasSuspended
  }

  var position: EventID { .pipeline(PipelinePosition(tag: tag, place: .run(values: valueCount))) }

  var lag: Int? { nil }

  func next(demand: Int) -> FeedEvent? {
    guard !turns.isBusy else { return nil }
    if values.isEmpty, held.isEmpty, !takeTurn({ $0.gather(upTo: demand) }) { return nil }
    guard !values.isEmpty else { return held.popFirst() }
    // While the turn waited, the connection's other streams may have used up its demand.
    guard demand > 0 else {
      trimWithoutDemand()
      // Like any operator's, its values go with a failure.
      guard !turns.isBusy, case .signal(.completion(.failure), _) = held.last else { return nil }
      values = []
      return held.popFirst()
    }
    let sent = values.prefix(demand).map { bytes, time in
      valueCount += 1
      return Batch.Value(bytes: bytes, id: position, time: time)
    }
    values = Array(values.dropFirst(sent.count))
    return .values(Batch(sent, from: StreamName(pipeline: name)))
  }

  func didRequest(_ more: Demand) { requests.add(more.available) }

  func expedite() { turns.expedite() }

  func trimWithoutDemand() {
    if !turns.isBusy { _ = takeTurn { $0.pollWithoutDemand() } }
  }

  /// A run keeps its gaps within its stages, and they go with it.
  func takeUntoldGap() -> FeedEvent? { nil }

  func close() {
    turns.cancel { [self] in
      run.cancel()
      permit = nil
    }
  }

  /// Returns whether the work is done. If not, the subscriber is woken once it is.
  private func takeTurn(_ work: @escaping (RunFeed) -> Void) -> Bool {
    turns.take(
      { [self] in
        let before = run.steps
        work(self)
        didSpend(run.steps - before)
        return run.steps - before
      }, later: wake)
  }

  /// Polls for about half a page of values, or until the run has anything else to say.
  private func gather(upTo demand: Int) {
    var weight = 0
    while held.isEmpty, weight < Page.size / 2, values.isEmpty || values.count < demand {
      let event = run.poll(demand: demand > 0)
      if case .pending = event { return }
      guard case .value(let item) = event else {
        keep(event)
        continue
      }
      let bytes = item.encoded
      values.append((bytes, item.time))
      weight += bytes.count + Page.framing
    }
  }

  private func pollWithoutDemand() {
    while permit != nil {
      let event = run.poll(demand: false)
      if case .pending = event { return }
      if case .yielded = event { return wake() }
      keep(event)
    }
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
