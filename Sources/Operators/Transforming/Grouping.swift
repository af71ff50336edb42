import JSON
import Streams

/// A running `groupBy`: it sorts upstream's values into groups, and emits what they make of them.
final class Grouping: Operator {
  /// What came of an attempt to move a value along.
  private enum Step {
    case none
    case progress
    /// A group made this of it at once.
    case output(Item)
  }

  private let upstream: Input
  private let followsSource: Bool
  private let context: Context
  private let key: Expression
  private let groups: GroupTable
  private let scope: Scope
  /// A value that has yet to reach its group. While that has no room, all groups wait.
  private var next: Item?
  private var nextKey: Payload?
  private var lastTaken = EventOrder.blank
  private var upstreamEnd: EventOrder?

  init(
    _ upstream: Publisher, by key: Expression, into groups: GroupTable, in scope: Scope,
    context: Context
  ) {
    self.context = context
    followsSource = upstream.isSource
    self.upstream = context.subscribe(to: upstream, in: scope)
    self.key = key
    self.groups = groups
    self.scope = scope
  }

  var footprint: Int {
    groups.outputs.footprint + (next?.footprint ?? 0) + (nextKey?.footprint ?? 0)
  }

  var holdsState: Bool { !groups.isEmpty }

  var valuesInTransit: ValuesInTransit { ValuesInTransit(inputs: next.map { [$0] } ?? []) }

  func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
    let outputs = groups.outputs
    while true {
      if demand, !outputs.isIdle, let oldest = try outputs.oldestOrder() {
        // Output that is due goes out before the next value is taken, unless that value could be
        // older.
        if case .progress = try deliver(demand: false) { continue }
        if oldest > lastTaken, try takeValue() { continue }
      }
      if !outputs.isIdle || upstreamEnd != nil {
        switch try outputs.poll(demand: demand) {
        case .value(var item, let rank):
          item.hops = max(item.hops, groups.hops(ofGroupRanked: rank))
          return .value(item)
        case .finished(let order): if let upstreamEnd { return .finished(max(order, upstreamEnd)) }
        case .pending: break
        }
      }
      switch try deliver(demand: demand) {
      case .output(let item): return .value(item)
      case .progress: continue
      case .none: guard try takeValue() else { return .pending }
      }
    }
  }

  var pushRoute: PushRoute {
    let isClear = groups.allowsPush && next == nil && upstreamEnd == nil && groups.outputs.isIdle
    return isClear ? .through(upstream) : .blocked
  }

  func push(_ item: inout Item) throws(Halt) -> Bool {
    guard followsSource || upstream.push(&item) else { return false }
    lastTaken = item.order
    do { try context.yieldIfExhausted() } catch {
      next = item
      throw error
    }
    let outcome = try offer(&item, demand: true)
    if outcome == .noRoom || !groups.outputs.isIdle { context.wake() }
    return outcome == .transformed
  }

  func transfer(_ archive: Archive, in context: Context) {
    archive.transfer(upstream)
    archive.transfer(&next)
    archive.transfer(&nextKey)
    archive.transfer(&lastTaken)
    archive.transfer(&upstreamEnd)
    groups.transfer(archive)
  }

  /// Polls upstream, and returns whether it gave a value or ended.
  private func takeValue() throws(Halt) -> Bool {
    guard upstreamEnd == nil else { return false }
    let hasRoom = next == nil
    do {
      switch try upstream.poll(demand: hasRoom) {
      case .value(let item):
        lastTaken = item.order
        next = item
      case .finished(let order) where hasRoom:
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

  /// Hands `next` to its group, or skips it. Nothing comes of that if there is none, or its group is
  /// full.
  private func deliver(demand: Bool) throws(Halt) -> Step {
    guard next != nil else { return .none }
    if nextKey == nil { try context.yieldIfExhausted() }
    guard var item = next.take() else { return .none }
    return switch try offer(&item, waitingKey: nextKey.take(), demand: demand) {
    case .transformed: .output(item)
    case .taken: .progress
    case .noRoom: .none
    }
  }

  /// A value that finds no room is left in `next`. One that is skipped counts as taken.
  private func offer(_ item: inout Item, waitingKey: Payload? = nil, demand: Bool) throws(Halt)
    -> GroupTable.Outcome
  {
    do {
      let key = if let waitingKey { waitingKey.value } else { try key(of: &item) }
      let outcome = try groups.offer(&item, for: key, demand: demand)
      if outcome == .noRoom {
        next = item
        nextKey = waitingKey ?? Payload(checked: key)
      }
      return outcome
    } catch {
      // The value stays if its failure stalls the run.
      next = item
      try context.reject(item, as: error)
      next = nil
      return .taken
    }
  }

  private func key(of item: inout Item) throws(Rejection) -> JSON {
    scope.meter.spend(bytes: item.payload.size)
    if let value = try key.first(forTextOf: item.payload, in: scope) { return value.asReadBack }
    // A restored key is read back from its text, which changes NaN and infinity. Doing the same
    // here keeps such keys in one group across a restore.
    return try key.first(for: item.payload.parse(), in: scope).asReadBack
  }
}
