import Core
import JSON
import Signals
import Streams

struct Delay: Stage {
  static let entry = Entry(
    "delay", takes: .value(interval),
    summary: "Shifts the values and the completion by a duration.",
    example: Example(["delay": "1s"], given: "1 @200 2 finish", emits: "@1000 1 @1200 2 finish"))

  private static let interval = Member("for", .duration)

  private let interval: Computed<Interval>

  static var mayDelayValues: Bool { true }

  init(_ operands: Operands) throws(DefinitionError) {
    interval = try operands.read(Self.interval)
  }

  func subscribe(
    to upstream: Publisher, in scope: Scope, context: Context
  ) throws(StreamError) -> any Operator {
    Running(
      interval: try interval.value(in: scope), upstream: context.subscribe(to: upstream, in: scope),
      endAlarm: Alarm(in: context), alarms: AlarmQueue(in: context))
  }

  private struct Running: Operator {
    static let capacity = 10_000

    let interval: Interval
    var upstream: Input?
    let endAlarm: Alarm
    var failure: StreamError?
    var items = SegmentedQueue<Item>()
    /// One for each item.
    let alarms: AlarmQueue
    var footprint = 0

    var holdsState: Bool { !items.isEmpty || upstream == nil }

    mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
      if demand, let order = alarms.takeFiring(), let item = items.popFirst() {
        footprint -= item.footprint + Alarm.footprint
        return .value(item.released(at: order))
      }
      if items.isEmpty || failure != nil, let order = endAlarm.takeFiring() {
        return try End(failure: failure, at: order).poll()
      }
      guard let upstream else { return .pending }
      do {
        var poll = try upstream.poll(demand: demand && items.count < Self.capacity)
        while case .value(let item) = poll {
          hold(item, in: context)
          poll = try upstream.poll(demand: items.count < Self.capacity)
        }
        if case .pending = poll { return .pending }
      } catch {
        guard case .failed(let cause, _, _) = error else { throw error }
        failure = cause
      }
      self.upstream = nil
      endAlarm.set(after: interval)
      return .pending
    }

    mutating func transfer(_ archive: Archive, in context: Context) {
      archive.transfer(&upstream)
      archive.transfer(endAlarm)
      archive.transfer(&failure)
      archive.transfer(&items)
      alarms.transfer(archive, countInVersion1: items.count)
      guard archive.isRestoring else { return }
      archive.require(alarms.count == items.count)
      footprint = items.reduce(0) { $0 + $1.footprint + Alarm.footprint }
    }

    private mutating func hold(_ item: Item, in context: Context) {
      alarms.append(at: context.now + interval)
      items.append(item)
      footprint += item.footprint + Alarm.footprint
    }
  }
}
