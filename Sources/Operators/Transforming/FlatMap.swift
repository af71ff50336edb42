import JSON
import Signals
import Streams

struct FlatMap: Stage {
  static let entry = Entry(
    "flatMap", takes: .valueOrObject([publisher, maxPublishers, variable]),
    summary: "Subscribes to a publisher for each value, bound as $outer, and merges them.",
    example: Example(
      ["flatMap": ["sequence": ["$jq": "[., . * 10]"]]], given: "1 2", emits: "1 10 2 20"))

  private static let publisher = Member("publisher", .publisher)
  private static let maxPublishers = Member(
    "maxPublishers", .wholeNumber(atLeast: 1), default: 10_000)
  private static let variable = Member("as", .variable, default: "outer")

  private let publisher: Publisher
  private let maxPublishers: Computed<Int>

  static var statefulness: Statefulness { .stateWithInnerPublishers }

  init(_ operands: Operands) throws(DefinitionError) {
    publisher = try operands.read(Self.publisher, binding: operands.read(Self.variable))
    maxPublishers = try operands.read(Self.maxPublishers)
  }

  func subscribe(
    to upstream: Publisher, in scope: Scope, context: Context
  ) throws(StreamError) -> any Operator {
    Running(
      maxPublishers: try maxPublishers.value(in: scope), publisher: publisher, scope: scope,
      upstream: context.subscribe(to: upstream, in: scope), inners: FanIn(in: context),
      lastUpstreamPoll: context.order)
  }

  private struct Running: Operator {
    let maxPublishers: Int
    let publisher: Publisher
    let scope: Scope
    let upstream: Input
    let inners: FanIn
    /// The event during which upstream was last polled.
    var lastUpstreamPoll: EventOrder
    var upstreamEnd: EventOrder?
    var demandHistory = DemandHistory()

    var footprint: Int { inners.footprint }
    private var hasRoom: Bool { inners.count < maxPublishers }

    var holdsState: Bool { inners.count > 0 }

    mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
      demandHistory.note(demand, in: context)
      // Inner values that are due go out before the next outer value is taken. But upstream is
      // polled once for each new event, or a busy inner publisher would starve it.
      if demand, let oldest = try inners.oldestOrder(), oldest > lastUpstreamPoll, hasRoom {
        try takeValue(in: context)
      }
      while true {
        switch try inners.poll(demand: demand) {
        case .value(let item, _): return .value(item)
        case .finished(let order): if let upstreamEnd { return .finished(max(order, upstreamEnd)) }
        case .pending: break
        }
        guard try takeValue(in: context) else { return .pending }
      }
    }

    mutating func transfer(_ archive: Archive, in context: Context) {
      archive.transfer(upstream)
      archive.transfer(&lastUpstreamPoll)
      archive.transfer(&upstreamEnd)
      demandHistory.transfer(archive)
      inners.transfer(archive) { subscribe(for: $0, in: context) }
    }

    private func subscribe(for item: Item, in context: Context) -> Input {
      // An inner publisher begins at its outer value, unless that had to wait for a free place. It can
      // have waited only if every place has been used before and it now takes the last. It then begins
      // when demand first followed the finish that freed the place.
      let hasWaited = inners.nextRank >= maxPublishers && inners.count == maxPublishers - 1
      let start =
        hasWaited ? max(item.order, demandHistory.event(after: inners.lastFinish)) : item.order
      let scope = scope.subscribing(for: item.value, origin: item).starting(at: start, in: context)
      return context.subscribe(to: publisher, in: scope, role: .innerPublisher(item))
    }

    /// Polls upstream, and returns whether it gave a value or ended.
    @discardableResult
    private mutating func takeValue(in context: Context) throws(Halt) -> Bool {
      guard upstreamEnd == nil else { return false }
      var madeProgress = true
      do {
        switch try upstream.poll(demand: hasRoom) {
        case .value(var item):
          context.meter.spend(bytes: item.payload.size)
          _ = item.payload.parse()
          inners.add(subscribe(for: item, in: context), for: item)
        case .finished(let order): upstreamEnd = order
        case .pending: madeProgress = false
        }
      } catch {
        guard let ending = End(error) else { throw error }
        upstreamEnd = ending.order
        inners.fail(with: ending)
      }
      lastUpstreamPoll = context.order
      return madeProgress
    }
  }
}

extension Kind<String> {
  static let variable = Self(.string) { node, _ throws(DefinitionError) in
    let name = try node.string()
    try node.checkVariableName(name, besides: ["claims"])
    return name
  }
}
