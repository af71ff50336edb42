import Core
import JSON
import Signals
import Streams

struct TimerSource: Source {
  static let entry = Entry(
    "timer", takes: .valueOrObject([period, times]),
    summary: "Emits 0, 1, 2 and so on, one each period. A tick without demand is skipped.",
    example: Example(["timer": ["every": "1s", "times": 2]], emits: "@1000 0 @2000 1 finish"))

  private static let period = Member("every", .period)
  private static let times = Member(optional: "times", .wholeNumber(atLeast: 0))

  private let period: Computed<Interval>
  private let times: Computed<Int>?

  init(_ operands: Operands) throws(DefinitionError) {
    period = try operands.read(Self.period)
    times = try operands.read(Self.times)
  }

  func subscribe(in scope: Scope, context: Context) throws(StreamError) -> any Operator {
    let alarm = Alarm(in: context)
    alarm.set(every: try period.value(in: scope))
    return Running(alarm: alarm, times: try times?.value(in: scope), lastEvent: context.order)
  }

  private struct Running: Operator {
    let alarm: Alarm
    let times: Int?
    var lastEvent: EventOrder
    var count = 0

    var holdsState: Bool { false }

    mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
      guard count < times ?? .max else { return .finished(lastEvent) }
      if demand, context.mustWaitForMemory() { return .pending }
      guard let order = alarm.takeFiring(), demand else { return .pending }
      defer { count += 1 }
      lastEvent = order
      return .value(Item(Payload(checked: JSON(count)), order: order, time: context.date))
    }

    mutating func transfer(_ archive: Archive, in context: Context) {
      archive.transfer(alarm)
      archive.transfer(&lastEvent)
      archive.transfer(&count)
    }
  }
}
