import Core
import JSON
import Streams

/// Emits 0, 1, 2 and so on up to a limit, and pays for each.
struct Counter: Operator {
  let limit: Int
  var stepsPerValue = 0
  var next = 0

  var holdsState: Bool { next > 0 }

  mutating func poll(demand: Bool, in context: Context) -> Poll {
    guard next < limit else { return .finished(context.order) }
    guard demand else { return .pending }
    context.meter.spend(steps: stepsPerValue)
    next += 1
    return .value(Item(number: next - 1, in: context))
  }

  mutating func transfer(_ archive: Archive, in context: Context) { archive.transfer(&next) }
}

/// Takes all that its upstream has, and emits it on demand.
struct Hoard: Operator {
  let upstream: Input
  var items = SegmentedQueue<Item>()

  var holdsState: Bool { !items.isEmpty }

  mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
    while case .value(let item) = try upstream.poll(demand: true) { items.append(item) }
    if demand, let item = items.popFirst() { return .value(item) }
    return items.isEmpty && upstream.hasEnded ? .finished(context.order) : .pending
  }

  mutating func transfer(_ archive: Archive, in context: Context) {
    archive.transfer(upstream)
    archive.transfer(&items)
  }
}

/// Emits the time in milliseconds whenever its alarm has fired.
struct Ticker: Operator {
  let alarm: Alarm
  /// Called at the start of each poll.
  var onPoll: () -> Void = {}

  init(every period: Interval, in context: Context) {
    alarm = Alarm(in: context)
    alarm.set(every: period)
  }

  var holdsState: Bool { false }

  func poll(demand: Bool, in context: Context) -> Poll {
    onPoll()
    guard demand, alarm.takeFiring() != nil else { return .pending }
    return .value(Item(number: context.now.nanoseconds / 1_000_000, in: context))
  }

  func transfer(_ archive: Archive, in context: Context) { archive.transfer(alarm) }
}

/// Claims to hold some memory, and emits nothing.
struct Ballast: Operator {
  let footprint: Int

  var holdsState: Bool { true }

  func poll(demand: Bool, in context: Context) -> Poll {
    _ = context.mustWaitForMemory()
    return .pending
  }

  func transfer(_ archive: Archive, in context: Context) {}
}

extension Hoard {
  /// One that reads a `Counter`.
  init(count: Int, in context: Context) {
    let location = StageLocation(id: 1, isEndOfChain: false)
    self.init(upstream: context.makeInput(at: location) { _ in Counter(limit: count) })
  }
}

extension Item {
  fileprivate init(number: Int, in context: Context) {
    self.init(Payload(checked: JSON(number)), order: context.order, time: context.date)
  }
}
