import Core

/// Runs a `Reducer` as a stage. It takes values whether or not there is demand, and only the result
/// waits for some.
package struct Reducing: Operator {
  private var upstream: Input?
  private var reducer: any Reducer
  /// A value that has yet to be added. It is kept here across a yield or a stall.
  private var taken: Item?
  private var hops = 0
  /// The latest time among the values that it has taken.
  private var time = Timestamp.earliest
  /// The event that settled the result.
  private var end = EventOrder.blank
  private var hasEmitted = false

  package init(_ upstream: Input, with reducer: any Reducer) {
    self.upstream = upstream
    self.reducer = reducer
  }

  package var footprint: Int { reducer.footprint + (taken?.footprint ?? 0) }

  package var holdsState: Bool { reducer.holdsState || upstream == nil }

  package var valuesInTransit: ValuesInTransit { ValuesInTransit(inputs: taken.map { [$0] } ?? []) }

  package mutating func releaseInput() -> Item? { taken.take() }

  package mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
    while true {
      if taken != nil { try context.yieldIfExhausted() }
      if let item = taken.take() { try add(item, in: context) }
      switch try upstream?.poll(demand: true) {
      case .value(let item): taken = item
      case .pending: return .pending
      case .finished(let order):
        upstream = nil
        end = order
      case nil:
        guard !hasEmitted, let result = reducer.result else { return .finished(end) }
        hasEmitted = demand
        let time = time == .earliest ? context.date : time
        return demand ? .value(Item(result, order: end, time: time, hops: hops)) : .pending
      }
    }
  }

  package mutating func transfer(_ archive: Archive, in context: Context) {
    archive.transfer(&upstream)
    archive.transfer(&taken)
    archive.transfer(&hops)
    archive.transfer(publishTime: &time)
    archive.transfer(&end)
    archive.transfer(&hasEmitted)
    reducer.transfer(archive)
  }

  private mutating func add(_ item: Item, in context: Context) throws(Halt) {
    context.meter.spend(bytes: item.payload.size)
    do {
      try reducer.add(item)
      hops = max(hops, item.hops)
      time = max(time, item.time)
      if reducer.isFinished {
        upstream = nil
        end = item.order
      }
    } catch {
      taken = item
      try context.reject(item, as: error)
      taken = nil
    }
  }
}
