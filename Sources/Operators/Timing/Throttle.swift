import Core
import JSON
import Signals
import Streams

struct Throttle: Stage {
  static let entry = Entry(
    "throttle", takes: .valueOrObject([interval, keepsLatest]),
    summary: "Emits a value at once, and then at most one in each interval.",
    example: Example(["throttle": "1s"], given: "1 @100 2 @200 3", emits: "1 @1000 3"))

  private static let interval = Member("for", .duration)
  private static let keepsLatest = Member("latest", .boolean, default: true)

  private let interval: Computed<Interval>
  private let keepsLatest: Bool

  static var mayDelayValues: Bool { true }

  init(_ operands: Operands) throws(DefinitionError) {
    interval = try operands.read(Self.interval)
    keepsLatest = try operands.read(Self.keepsLatest)
  }

  func subscribe(
    to upstream: Publisher, in scope: Scope, context: Context
  ) throws(StreamError) -> any Operator {
    Running(
      interval: try interval.value(in: scope), keepsLatest: keepsLatest,
      upstream: context.subscribe(to: upstream, in: scope), alarm: Alarm(in: context))
  }

  private struct Running: Operator {
    let interval: Interval
    let keepsLatest: Bool
    let upstream: Input
    /// Set from emitting a value until the next may go. While it is not set, `held` is due.
    let alarm: Alarm
    var held: Item?

    var footprint: Int { held?.footprint ?? 0 }

    var holdsState: Bool { held != nil || alarm.isSet }

    mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
      if let order = alarm.takeFiring() { held?.order = order }
      while true {
        if demand, !alarm.isSet, let item = held.take() {
          if interval > .zero { alarm.set(after: interval) }
          return .value(item)
        }
        switch try upstream.poll(demand: true) {
        case .value(let item): if keepsLatest || held == nil || !alarm.isSet { held = item }
        case .pending: return .pending
        case .finished(let order):
          if alarm.isSet { held?.order = order }
          alarm.cancel()
          if held == nil { return .finished(order) }
          if !demand { return .pending }
        }
      }
    }

    mutating func transfer(_ archive: Archive, in context: Context) {
      archive.transfer(upstream)
      archive.transfer(alarm)
      archive.transfer(&held)
    }
  }
}
