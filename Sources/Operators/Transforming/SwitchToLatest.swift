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
        let upstreamEnd = next == nil ? try takeValue() : nil
        let cancellation = next?.order ?? (upstreamEnd?.failure == nil ? nil : upstreamEnd?.order)
        let poll = try pollInner(demand: demand, cancelledAt: cancellation, in: context)
        if case .value(var item) = poll, counts(item.order, before: cancellation, in: context) {
          if let outer { item.inherit(from: outer) }
          return .value(item)
        }
        guard let item = next.take() else {
          guard case .finished(let order) = try upstreamEnd?.poll() else { return .pending }
          if case .finished(let innerOrder) = poll { return .finished(max(order, innerOrder)) }
          return poll == nil ? .finished(order) : .pending
        }
        inner = nil
        outer = item
        subscribe(in: context)
      }
    }

    mutating func transfer(_ archive: Archive, in context: Context) {
      archive.transfer(upstream)
      // Version 1 has the event during which upstream was last polled here.
      var lastPoll = EventOrder.blank
      if archive.version >= 2 { archive.transfer(&next) } else { archive.transfer(&lastPoll) }
      archive.transfer(&outer)
      if archive.isRestoring { subscribe(in: context) }
      archive.transfer(&inner)
    }

    /// Polls upstream, and returns its ending if it has ended.
    private mutating func takeValue() throws(Halt) -> End? {
      do {
        switch try upstream.poll(demand: true) {
        case .value(let item): next = item
        case .finished(let order): return End(at: order)
        case .pending: break
        }
        return nil
      } catch {
        guard let ending = End(error) else { throw error }
        return ending
      }
    }

    /// Whether an event of the inner publisher came before it was cancelled. One publish reaches
    /// upstream first, but what a publisher emits as it is subscribed to comes before anything else.
    private func counts(_ event: EventOrder, before cancellation: EventOrder?, in context: Context)
      -> Bool
    {
      guard let cancellation, let outer else { return true }
      return event < cancellation || event <= scope.start(at: outer.order, in: context)
    }

    private func pollInner(demand: Bool, cancelledAt cancellation: EventOrder?, in context: Context)
      throws(Halt)
      -> Poll?
    {
      do {
        return try inner?.poll(demand: demand)
      } catch {
        guard let ending = End(error), !counts(ending.order, before: cancellation, in: context)
        else {
          throw error
        }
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
