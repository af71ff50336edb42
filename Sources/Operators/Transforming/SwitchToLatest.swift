import JSON
import Streams

struct SwitchToLatest: Stage {
  static let entry = Entry(
    "switchToLatest", takes: .valueOrObject([publisher, variable]),
    summary: "Subscribes to a publisher for each value, bound as $outer, and cancels the last one.",
    example: Example(
      ["switchToLatest": ["subject": ["$jq": "."]]], given: #""a" a: 1 in: "b" a: 2 b: 3"#,
      emits: "1 3"))

  private static let publisher = Member("publisher", .publisher)
  private static let variable = Member("as", .variable, default: "outer")

  private let publisher: Publisher

  static var statefulness: Statefulness { .stateWithInnerPublishers }

  init(_ operands: Operands) throws(DefinitionError) {
    publisher = try operands.read(Self.publisher, binding: operands.read(Self.variable))
  }

  func subscribe(to upstream: Publisher, in scope: Scope, context: Context) -> any Operator {
    Running(
      publisher: publisher, scope: scope, upstream: context.subscribe(to: upstream, in: scope),
      lastUpstreamPoll: context.order)
  }

  private struct Running: Operator {
    let publisher: Publisher
    let scope: Scope
    let upstream: Input
    /// The event during which upstream was last polled.
    var lastUpstreamPoll: EventOrder
    var outer: Item?
    var inner: Input?

    var footprint: Int { outer?.footprint ?? 0 }

    var holdsState: Bool { inner?.hasEnded == false }

    mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
      // Inner values that are due go out before the next outer value is taken. But each new event
      // reaches upstream first, or a busy inner publisher could never be cancelled.
      if context.order > lastUpstreamPoll { try takeValue(in: context) }
      while true {
        let poll = try inner?.poll(demand: demand)
        if case .value(var item) = poll {
          if let outer { item.inherit(from: outer) }
          return .value(item)
        }
        switch (try takeValue(in: context), poll) {
        case (.value, _): continue
        case (.finished(let order), nil): return .finished(order)
        case (.finished(let order), .finished(let innerOrder)):
          return .finished(max(order, innerOrder))
        default: return .pending
        }
      }
    }

    mutating func transfer(_ archive: Archive, in context: Context) {
      archive.transfer(upstream)
      archive.transfer(&lastUpstreamPoll)
      archive.transfer(&outer)
      if archive.isRestoring { subscribe(in: context) }
      archive.transfer(&inner)
    }

    @discardableResult
    private mutating func takeValue(in context: Context) throws(Halt) -> Poll {
      let poll = try upstream.poll(demand: true)
      lastUpstreamPoll = context.order
      if case .value(let item) = poll {
        inner = nil
        outer = item
        subscribe(in: context)
      }
      return poll
    }

    private mutating func subscribe(in context: Context) {
      guard let value = outer?.payload.parse(), let outer else { return }
      context.meter.spend(bytes: outer.payload.size)
      let scope = scope.subscribing(for: value, origin: outer)
      inner = context.subscribe(to: publisher, in: scope, role: .innerPublisher(outer))
    }
  }
}
