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
      publisher: publisher, scope: scope, upstream: context.subscribe(to: upstream, in: scope))
  }

  private struct Running: Operator {
    let publisher: Publisher
    let scope: Scope
    let upstream: Input
    var outer: Item?
    var inner: Input?
    /// An outer value that waits until the inner publisher has emitted what came before it.
    var next: Item?

    var footprint: Int { (outer?.footprint ?? 0) + (next?.footprint ?? 0) }

    var holdsState: Bool { inner?.hasEnded == false || next != nil }

    mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
      while true {
        // A run that is behind has values waiting on both sides, and their order decides.
        var upstreamEnd: EventOrder?
        if next == nil {
          switch try upstream.poll(demand: true) {
          case .value(let item): next = item
          case .finished(let order): upstreamEnd = order
          case .pending: break
          }
        }
        let poll = try pollInner(demand: demand)
        if case .value(var item) = poll, isBeforeSwitch(item.order) {
          if let outer { item.inherit(from: outer) }
          return .value(item)
        }
        guard let item = next.take() else {
          guard let upstreamEnd else { return .pending }
          if case .finished(let order) = poll { return .finished(max(order, upstreamEnd)) }
          return poll == nil ? .finished(upstreamEnd) : .pending
        }
        inner = nil
        outer = item
        subscribe(in: context)
      }
    }

    mutating func transfer(_ archive: Archive, in context: Context) {
      archive.transfer(upstream)
      // Version 1 has the event during which upstream was last polled here.
      if archive.version >= 2 { archive.transfer(&next) } else { _ = archive.exchange(EventOrder.blank) }
      archive.transfer(&outer)
      if archive.isRestoring { subscribe(in: context) }
      archive.transfer(&inner)
    }

    private func isBeforeSwitch(_ order: EventOrder) -> Bool { next.map { order <= $0.order } ?? true }

    /// A failure that comes after the switch is of a publisher that has been cancelled by then.
    private func pollInner(demand: Bool) throws(Halt) -> Poll? {
      do {
        return try inner?.poll(demand: demand)
      } catch {
        guard let ending = End(error), !isBeforeSwitch(ending.order) else { throw error }
        return nil
      }
    }

    private mutating func subscribe(in context: Context) {
      guard let value = outer?.payload.parse(), let outer else { return }
      context.meter.spend(bytes: outer.payload.size)
      let scope = scope.subscribing(for: value, origin: outer).starting(
        at: outer.order, in: context)
      inner = context.subscribe(to: publisher, in: scope, role: .innerPublisher(outer))
    }
  }
}
