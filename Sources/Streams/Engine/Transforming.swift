/// Runs a `Transformer` as a stage. It takes the next value only when all the results of the last
/// one have been emitted.
package final class Transforming: Operator {
  // What `push` reads comes first, so that it shares a cache line.
  private var transformer: any Transformer
  private var upstream: Input?
  private let run: RunState
  /// That of `taken` and `results`.
  private var waitingFootprint = 0
  private let followsSource: Bool
  private let context: Context
  /// A value that has yet to be transformed. It is kept here across a yield or a stall.
  private var taken: Item?
  /// The results that wait for demand.
  private var results = SegmentedQueue<Item>()
  /// The event with which the transformer finished by itself.
  private var earlyEnd: EventOrder?

  /// `followsSource` says that upstream is the source of the chain, which `push` then need not ask.
  package init(
    _ upstream: Input, with transformer: any Transformer, followsSource: Bool = false,
    in context: Context
  ) {
    self.transformer = transformer
    self.followsSource = followsSource
    self.context = context
    run = context.run
    self.upstream = self.transformer.isFinished ? nil : upstream
  }

  package var footprint: Int { transformer.footprint + waitingFootprint }

  package var holdsState: Bool { transformer.holdsState }

  package var valuesInTransit: ValuesInTransit {
    ValuesInTransit(inputs: taken.map { [$0] } ?? [], queuedOutputs: results)
  }

  package func releaseInput() -> Item? {
    guard let item = taken.take() else { return nil }
    waitingFootprint -= item.footprint
    return item
  }

  package func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
    if var item = releaseInput(), try transform(&item, demand: demand) {
      return .value(item)
    }
    while true {
      if demand, !results.isEmpty, let item = results.popFirst() {
        waitingFootprint -= item.footprint
        return .value(item)
      }
      switch try upstream?.poll(demand: demand) ?? .finished(earlyEnd ?? context.order) {
      case .value(var item):
        if try transform(&item, demand: demand) { return .value(item) }
      case .pending: return .pending
      case .finished(let order): return results.isEmpty ? .finished(order) : .pending
      }
    }
  }

  package var pushRoute: PushRoute {
    guard waitingFootprint == 0, let upstream else { return .blocked }
    return .through(upstream)
  }

  package func push(_ item: inout Item) throws(Halt) -> Bool {
    guard followsSource ? upstream != nil : upstream?.push(&item) == true else { return false }
    let hasValue = try transform(&item, demand: true)
    if upstream == nil || waitingFootprint > 0 { context.wake() }
    return hasValue
  }

  func addMemory(to list: inout PrefetchList) {
    list.add(self)
    if !followsSource { upstream?.addMemory(to: &list) }
    transformer.addMemory(to: &list)
  }

  package func transfer(_ archive: Archive, in context: Context) {
    archive.transfer(&upstream)
    archive.transfer(&taken)
    archive.transfer(&results)
    archive.transfer(&earlyEnd)
    transformer.transfer(archive)
    guard archive.isRestoring else { return }
    // Version 1 has the newest first.
    if archive.version < 2 { results = SegmentedQueue(results.reversed()) }
    // An edit may have lowered a count to one that has been reached.
    if transformer.isFinished {
      upstream = nil
      taken = nil
    }
    waitingFootprint = results.reduce(taken?.footprint ?? 0) { $0 + $1.footprint }
  }

  /// Returns `true` if there is demand and the value has exactly one result, which then replaces it.
  /// Otherwise its results are queued.
  private func transform(_ item: inout Item, demand: Bool) throws(Halt) -> Bool {
    let isReplaced: Bool
    do throws(Halt) {
      // Polls are charged on their way back, so without this check one value could go through a
      // whole chain of expensive expressions in a single turn.
      if run.mustYield { throw .yield }
      isReplaced = try receive(&item)
    } catch {
      taken = item
      waitingFootprint += item.footprint
      throw error
    }
    if isReplaced {
      if !demand { enqueue(item) }
      return demand
    }
    if demand, run.results.count == 1 {
      item = run.results.removeLast()
      return true
    }
    guard !run.results.isEmpty else { return false }
    for result in run.results { enqueue(result) }
    run.results.removeAll(keepingCapacity: run.results.capacity <= 64)
    return false
  }

  private func enqueue(_ result: Item) {
    results.append(result)
    waitingFootprint += result.footprint
  }

  private func receive(_ item: inout Item) throws(Halt) -> Bool {
    run.meter.spend(bytes: item.payload.size)
    let isReplaced: Bool
    do {
      isReplaced = try transformer.receive(&item, into: &run.results)
    } catch {
      try context.reject(item, as: error)
      return false
    }
    if transformer.isFinished {
      upstream = nil
      earlyEnd = item.order
    }
    return isReplaced
  }
}
