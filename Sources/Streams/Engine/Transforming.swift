/// Runs a `Transformer` as a stage. It takes the next value only when all the results of the last
/// one have been emitted.
package struct Transforming: Operator {
  private var upstream: Input?
  private var transformer: any Transformer
  /// A value that has yet to be transformed. It is kept here across a yield or a stall.
  private var taken: Item?
  /// Empty between polls. It is a property only so that its storage is reused.
  private var received: [Item] = []
  private var results = SegmentedQueue<Item>()
  private var resultsFootprint = 0
  /// The event with which the transformer finished by itself.
  private var earlyEnd: EventOrder?

  package init(_ upstream: Input, with transformer: any Transformer) {
    self.upstream = transformer.isFinished ? nil : upstream
    self.transformer = transformer
  }

  package var footprint: Int { transformer.footprint + resultsFootprint + (taken?.footprint ?? 0) }

  package var holdsState: Bool { transformer.holdsState }

  package var valuesInTransit: ValuesInTransit {
    ValuesInTransit(inputs: taken.map { [$0] } ?? [], queuedOutputs: results)
  }

  package mutating func releaseInput() -> Item? { taken.take() }

  package mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
    while true {
      // Polls are charged on their way back, so without this check one value could go through a
      // whole chain of expensive expressions in a single turn.
      if taken != nil { try context.yieldIfExhausted() }
      if let item = taken.take() { try transform(item, in: context) }
      if demand, let item = nextResult() { return .value(item) }
      switch try upstream?.poll(demand: demand) ?? .finished(earlyEnd ?? context.order) {
      case .value(let item): taken = item
      case .pending: return .pending
      case .finished(let order): return results.isEmpty ? .finished(order) : .pending
      }
    }
  }

  package mutating func transfer(_ archive: Archive, in context: Context) {
    archive.transfer(&upstream)
    archive.transfer(&taken)
    archive.transfer(&results)
    // Version 1 has the newest first.
    if archive.version < 2 { results = SegmentedQueue(results.reversed()) }
    archive.transfer(&earlyEnd)
    transformer.transfer(archive)
    // An edit may have lowered a count to one that has been reached.
    if archive.isRestoring, transformer.isFinished {
      upstream = nil
      taken = nil
    }
    if archive.isRestoring { resultsFootprint = results.reduce(0) { $0 + $1.footprint } }
  }

  private mutating func transform(_ item: Item, in context: Context) throws(Halt) {
    context.meter.spend(bytes: item.payload.size)
    do {
      try transformer.receive(item, into: &received)
      for result in received {
        results.append(result)
        resultsFootprint += result.footprint
      }
      received.removeAll(keepingCapacity: received.capacity <= 64)
      if transformer.isFinished {
        upstream = nil
        earlyEnd = item.order
      }
    } catch {
      taken = item
      try context.reject(item, as: error)
      taken = nil
    }
  }

  private mutating func nextResult() -> Item? {
    guard let item = results.popFirst() else { return nil }
    resultsFootprint -= item.footprint
    return item
  }
}
