import Core
import JSON
import Signals
import Streams

/// A running `bucket`. It sets the clock of its windows, by the values that it takes and by the
/// present when there are none, and emits the windows as they close.
final class Bucketing: Operator {
  /// How long it waits before it looks again, while a commit holds the present back.
  private static let retryDelays = Interval.milliseconds(2)...Interval.seconds(1)
  private static let stepsPerWindow = 16

  private let upstream: Input
  private let locator: BucketLocator
  private let windows: WindowTable
  private let aggregator: WindowAggregator
  private let alarm: Alarm
  /// The closing instant that the alarm was set for.
  private var awaited = Timestamp.never
  /// The value that it is about to take. The windows that are due by its time go out first.
  private var next: Item?
  /// A window that has closed. A long session stays here while it is folded.
  private var closed: WindowTable.Closed?
  /// The event that last moved the clock, and so closed whatever is due.
  private var event = EventOrder.blank
  /// Whether it has had demand and no value ever since upstream was last pending. Its clock is then
  /// the present, though it reads that only when it matters.
  private var isIdle = false
  private var hasFinished = false

  init(
    _ upstream: Input, by locator: BucketLocator, into windows: WindowTable,
    with aggregator: WindowAggregator, in context: Context
  ) {
    self.upstream = upstream
    self.locator = locator
    self.windows = windows
    self.aggregator = aggregator
    alarm = Alarm(in: context)
  }

  var footprint: Int {
    windows.footprint + (next?.footprint ?? 0) + (closed?.window.footprint ?? 0)
  }

  var holdsState: Bool { windows.nextClosing != nil || closed != nil }

  var valuesInTransit: ValuesInTransit { ValuesInTransit(inputs: next.map { [$0] } ?? []) }

  func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
    guard demand else { return try pollWithoutDemand() }
    // It is read before upstream is polled, so that upstream has every value from before it.
    var present: Timestamp?
    while true {
      if let result = try nextResult(in: context) { return .value(result) }
      if hasFinished { return .finished(event) }
      if next != nil {
        try takeNext(in: context)
        continue
      }
      switch try upstream.poll(demand: true) {
      case .value(let item): willTake(item, in: context)
      case .finished(let order): finish(at: order)
      case .pending:
        // A source that waits for memory may have values, so that is no sign of the present.
        isIdle = !context.hasSourcesWaitingForMemory
        guard isIdle, let closing = windows.nextClosing else { return .pending }
        if let present, closing <= present {
          windows.advance(to: present)
          event = alarm.takeFiring() ?? context.order
        } else if present == nil, closing <= context.date {
          present = context.environment.settledDate(needing: closing)
        } else {
          setAlarm(for: closing, in: context)
          return .pending
        }
      }
    }
  }

  func transfer(_ archive: Archive, in context: Context) {
    var date = context.date
    archive.transfer(upstream)
    archive.transfer(alarm)
    archive.transfer(&date)
    archive.transfer(&awaited)
    archive.transfer(&next)
    archive.transfer(&closed)
    archive.transfer(&event)
    archive.transfer(&isIdle)
    archive.transfer(&hasFinished)
    windows.transfer(archive)
    // An alarm stands still during an outage, and the windows' clock does not.
    if archive.isRestoring, date != context.date { alarm.cancel() }
  }

  /// The clock stands still, but upstream may end.
  private func pollWithoutDemand() throws(Halt) -> Poll {
    isIdle = false
    do {
      if case .finished(let order) = try upstream.poll(demand: false), next == nil {
        finish(at: order)
      }
    } catch {
      // A failure comes after the value that waits. The input will throw it again then.
      guard next != nil, case .failed = error else { throw error }
    }
    return hasFinished && !holdsState ? .finished(event) : .pending
  }

  private func nextResult(in context: Context) throws(Halt) -> Item? {
    if closed == nil {
      guard let closing = windows.nextClosing, hasFinished || closing <= windows.clock else {
        return nil
      }
      closed = windows.closeNext()
    }
    guard var due = closed.take() else { return nil }
    do { try aggregator.addMembers(of: &due.window) } catch {
      closed = due
      throw error
    }
    context.meter.spend(steps: Self.stepsPerWindow)
    let hops = due.window.hops
    return Item(
      aggregator.result(of: due.window, key: due.key), order: event, time: due.instant, hops: hops)
  }

  private func willTake(_ item: Item, in context: Context) {
    var item = item
    // The results of an earlier `bucket` may be so far ahead that arithmetic on them would overflow.
    item.time = min(item.time, BucketLocator.latest)
    // Until a publish comes, the present is no later than its time. A timer, of this run or of one
    // that it reads, may bring a value that was published long ago.
    if isIdle, !item.order.isPublish || locator.scope.readsDelayedValues {
      windows.advance(to: context.environment.settledDate(needing: nil))
    }
    isIdle = false
    windows.advance(to: item.time)
    event = item.order
    next = item
  }

  private func takeNext(in context: Context) throws(Halt) {
    try context.yieldIfExhausted()
    guard var item = next.take() else { return }
    context.meter.spend(bytes: item.payload.size)
    do {
      let key = try locator.key(of: &item.payload)
      try windows.add(&item, for: key, at: locator.time(of: &item.payload))
    } catch {
      try context.reject(item, as: error)
    }
  }

  private func finish(at order: EventOrder) {
    hasFinished = true
    event = order
    alarm.cancel()
  }

  /// An alarm that is early does no harm, so it is moved only to make it earlier.
  private func setAlarm(for closing: Timestamp, in context: Context) {
    _ = alarm.takeFiring()
    guard !alarm.isSet || closing < awaited else { return }
    awaited = closing
    let remaining = closing - context.date
    let retryDelay = min(
      max(remaining * -1, Self.retryDelays.lowerBound), Self.retryDelays.upperBound)
    alarm.set(after: remaining > .zero ? remaining : retryDelay)
  }
}
