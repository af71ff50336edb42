import Core
import JSON
import Signals
import Streams

struct Collect: Stage {
  static let entry = Entry(
    "collect", takes: .valueOrObject([count, period, emitsEmpty]),
    summary: "Emits arrays: of all values, of a count of them, or of those in each period.",
    example: Example(
      ["collect": ["count": 2, "every": "1s"]], given: "1 2 3", emits: "[1,2] @1000 [3]"))

  private static let count = Member(optional: "count", .wholeNumber(atLeast: 1))
  private static let period = Member(optional: "every", .period)
  private static let emitsEmpty = Member("empty", .boolean, default: false)

  private let count: Computed<Int>?
  private let period: Computed<Interval>?
  private let emitsEmpty: Bool

  static var mayDelayValues: Bool { true }

  init(_ operands: Operands) throws(DefinitionError) {
    count = try operands.read(Self.count)
    period = try operands.read(Self.period)
    emitsEmpty = try operands.read(Self.emitsEmpty)
    guard count != nil || period != nil || operands.isEmpty else {
      throw operands.node.error(#"Add "count" or "every", or write "collect" alone."#)
    }
  }

  func subscribe(
    to upstream: Publisher, in scope: Scope, context: Context
  ) throws(StreamError) -> any Operator {
    let count = try count?.value(in: scope)
    let period = try period?.value(in: scope)
    let running = Running(
      upstream: context.subscribe(to: upstream, in: scope), alarm: Alarm(in: context), count: count,
      emitsEmpty: emitsEmpty, takesAll: count == nil && period == nil)
    if let period { running.alarm.set(every: period) }
    return running
  }

  private struct Running: Operator {
    let upstream: Input
    let alarm: Alarm
    let count: Int?
    let emitsEmpty: Bool
    /// True for a plain `collect`, which takes values without demand and emits an array even if
    /// there were none.
    let takesAll: Bool
    var open = ArrayBuilder()
    var hops = 0
    /// The latest time among the values of the open array.
    var time = Timestamp.earliest
    /// Whether no value has come in this period, not even one that was already emitted in a full
    /// array.
    var isQuiet = true
    /// A complete array that waits for demand.
    var closed: Item?
    var upstreamEnd: EventOrder?

    var footprint: Int { open.footprint + (closed?.footprint ?? 0) }

    var holdsState: Bool { open.count > 0 || closed != nil || upstreamEnd != nil }

    mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
      // No value is taken while a closed array waits, so a period that ends then has nothing to
      // emit.
      if let order = alarm.takeFiring() {
        if closed == nil, open.count > 0 || (emitsEmpty && isQuiet) {
          close(at: order, in: context)
        }
        isQuiet = true
      }
      while true {
        if demand, let item = closed.take() { return .value(item) }
        if let upstreamEnd { return closed == nil ? .finished(upstreamEnd) : .pending }
        switch try upstream.poll(demand: demand || takesAll) {
        case .value(let item): try add(item, in: context)
        case .pending: return .pending
        case .finished(let order):
          upstreamEnd = order
          alarm.cancel()
          if open.count > 0 || takesAll { close(at: order, in: context) }
        }
      }
    }

    mutating func transfer(_ archive: Archive, in context: Context) {
      archive.transfer(upstream)
      archive.transfer(alarm)
      archive.transfer(&open)
      archive.transfer(&hops)
      archive.transfer(publishTime: &time)
      archive.transfer(&isQuiet)
      archive.transfer(&closed)
      archive.transfer(&upstreamEnd)
      // An edit may have lowered the count to one that has been reached.
      if archive.isRestoring, closed == nil, open.count >= count ?? .max {
        close(at: context.order, in: context)
      }
    }

    private mutating func add(_ item: Item, in context: Context) throws(Halt) {
      context.meter.spend(bytes: item.payload.size)
      do {
        try open.append(item.payload, in: context)
      } catch {
        return try context.reject(item, as: error)
      }
      isQuiet = false
      hops = max(hops, item.hops)
      time = max(time, item.time)
      guard open.count >= count ?? .max else { return }
      close(at: item.order, in: context)
      closed?.sequence = item.sequence
    }

    private mutating func close(at order: EventOrder, in context: Context) {
      if open.count == 0 { time = context.date }
      closed = Item(open.close(), order: order, time: time, hops: hops)
      time = .earliest
      hops = 0
    }
  }
}
