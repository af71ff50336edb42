import JSON
import Streams

/// A running `groupBy`: it sorts upstream's values into groups, and emits what they make of them.
struct Grouping: Operator {
  private let upstream: Input
  private let key: Expression
  private let groups: GroupTable
  private let scope: Scope
  /// A value that has yet to reach its group. While that has no room, all groups wait.
  private var next: Item?
  private var nextKey: Payload?
  private var lastTaken = EventOrder.blank
  private var upstreamEnd: EventOrder?

  init(_ upstream: Input, by key: Expression, into groups: GroupTable, in scope: Scope) {
    self.upstream = upstream
    self.key = key
    self.groups = groups
    self.scope = scope
  }

  var footprint: Int {
    groups.outputs.footprint + (next?.footprint ?? 0) + (nextKey?.footprint ?? 0)
  }

  var holdsState: Bool { !groups.isEmpty }

  var valuesInTransit: ValuesInTransit { ValuesInTransit(inputs: next.map { [$0] } ?? []) }

  mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
    while true {
      if demand, let oldest = try groups.outputs.oldestOrder() {
        // Output that is due goes out before the next value is taken, unless that value could be
        // older.
        if try deliver(in: context) { continue }
        if oldest > lastTaken, try takeValue() { continue }
      }
      switch try groups.outputs.poll(demand: demand) {
      case .value(var item, let rank):
        item.hops = max(item.hops, groups.hops(ofGroupRanked: rank))
        return .value(item)
      case .finished(let order): if let upstreamEnd { return .finished(max(order, upstreamEnd)) }
      case .pending: break
      }
      if try deliver(in: context) { continue }
      guard try takeValue() else { return .pending }
    }
  }

  mutating func transfer(_ archive: Archive, in context: Context) {
    archive.transfer(upstream)
    archive.transfer(&next)
    archive.transfer(&nextKey)
    archive.transfer(&lastTaken)
    archive.transfer(&upstreamEnd)
    groups.transfer(archive)
  }

  /// Polls upstream, and returns whether it gave a value or ended.
  private mutating func takeValue() throws(Halt) -> Bool {
    guard upstreamEnd == nil else { return false }
    do {
      switch try upstream.poll(demand: next == nil) {
      case .value(let item):
        next = item
        lastTaken = item.order
      case .finished(let order) where next == nil:
        upstreamEnd = order
        groups.finishAll(at: order)
      case .finished, .pending: return false
      }
    } catch {
      guard let ending = End(error) else { throw error }
      upstreamEnd = ending.order
      groups.outputs.fail(with: ending)
    }
    return true
  }

  /// Hands `next` to its group, or skips it. Returns `false` if there is none, or its group is
  /// full.
  private mutating func deliver(in context: Context) throws(Halt) -> Bool {
    guard var item = next else { return false }
    if nextKey == nil { try context.yieldIfExhausted() }
    do {
      let key = if let nextKey { nextKey } else { try key(of: &item) }
      guard try groups.offer(item, for: key) else {
        next = item
        nextKey = key
        return false
      }
    } catch {
      try context.reject(item, as: error)
    }
    next = nil
    nextKey = nil
    return true
  }

  private func key(of item: inout Item) throws(Rejection) -> Payload {
    scope.meter.spend(bytes: item.payload.size)
    let value = try key.first(for: item.payload.parse(), in: scope)
    // A restored key is read back from its text, which changes NaN and infinity. Doing the same
    // here keeps such keys in one group across a restore.
    return Payload(checked: JSON(minified: value.encoded))
  }
}
