import Core
import JSON
import Signals
import Streams

struct Debounce: Stage {
  static let entry = Entry(
    "debounce", takes: .valueOrObject([pause, flushes]),
    summary: "Emits a value once no newer one has come for a while.",
    example: Example(["debounce": "300ms"], given: "1 @100 2 @1000 3", emits: "@400 2 @1300 3"))

  private static let pause = Member("for", .duration)
  private static let flushes = Member("flush", .boolean, default: false)

  private let pause: Computed<Interval>
  private let flushes: Bool

  static var mayDelayValues: Bool { true }

  init(_ operands: Operands) throws(DefinitionError) {
    pause = try operands.read(Self.pause)
    flushes = try operands.read(Self.flushes)
  }

  /// The pause, if that is constant and nothing is emitted without one.
  var pauseBeforeAnyOutput: Interval? { flushes ? nil : pause.constant }

  func subscribe(
    to upstream: Publisher, in scope: Scope, context: Context
  ) throws(StreamError) -> any Operator {
    Running(
      pause: try pause.value(in: scope), flushes: flushes,
      upstream: context.subscribe(to: upstream, in: scope), alarm: Alarm(in: context))
  }

  private struct Running: Operator {
    let pause: Interval
    let flushes: Bool
    let upstream: Input
    let alarm: Alarm
    /// The newest value, while it waits for the pause to pass.
    var held: Item?
    /// A value whose pause has passed, while it waits for demand.
    var due: Item?

    var footprint: Int { (held?.footprint ?? 0) + (due?.footprint ?? 0) }

    var holdsState: Bool { held != nil || due != nil }

    mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
      if let order = alarm.takeFiring() { due = held.take()?.released(at: order) }
      while true {
        if demand, let item = due.take() { return .value(item) }
        switch try upstream.poll(demand: true) {
        case .value(let item):
          held = item
          alarm.set(after: pause)
        case .pending: return .pending
        case .finished(let order):
          alarm.cancel()
          guard let last = held.take(), flushes else {
            return due == nil ? .finished(order) : .pending
          }
          due = last.released(at: order)
        }
      }
    }

    mutating func transfer(_ archive: Archive, in context: Context) {
      archive.transfer(upstream)
      archive.transfer(alarm)
      archive.transfer(&held)
      archive.transfer(&due)
    }
  }
}
