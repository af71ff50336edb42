import Core
import Signals
import Streams

/// Runs an `Effect` as a stage, and holds the stream back while its publishes wait for room.
final class RunningEffect: Operator {
  private let upstream: Input
  private let effect: Effect
  private let publishes: PublishQueue
  /// A value that the effect has yet to see. It is kept here across a yield or a stall.
  private var taken: Item?
  /// Values that the effect has seen and that wait to be emitted. There are several only while
  /// their publishes share a commit.
  private var observed = SegmentedQueue<Item>()
  private var observedSize = 0
  /// Whether `observed` was filled by taking values ahead of demand.
  private var hasReadAhead = false
  private var hasEnded = false
  /// The requests that the effect has yet to see. One may come in the middle of a suspended poll.
  private var requests = Deque<Int>()
  private var stopObservingRequests: (() -> Void)?

  init(_ upstream: Input, with effect: Effect, publishes: PublishQueue, in context: Context) {
    self.upstream = upstream
    self.effect = effect
    self.publishes = publishes
    stopObservingRequests = effect.demand?.observe { [unowned self] count in
      requests.append(count)
      context.wake()
    }
    guard !context.isRestoring else { return }
    try? effect.react(.subscription, publishes)
    if let count = effect.demand?.total, count > 0 { try? effect.react(.request(count), publishes) }
  }

  deinit {
    stopObservingRequests?()
    if !hasEnded, !publishes.isSuperseded { try? effect.react(.cancel, publishes) }
  }

  var footprint: Int { publishes.footprint + (taken?.footprint ?? 0) + observedSize }

  var holdsState: Bool { false }

  var valuesInTransit: ValuesInTransit {
    ValuesInTransit(inputs: taken.map { [$0] } ?? [], queuedOutputs: observed)
  }

  func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
    publishes.resendRestored()
    while let count = requests.popFirst(), !hasEnded {
      try? effect.react(.request(count), publishes)
    }
    while true {
      if taken != nil { try context.yieldIfExhausted() }
      if taken != nil { try observeAllThatAreReady(demand: demand, in: context) }
      try context.yieldIfSuspended()
      if publishes.count > effect.backlog || publishes.isFull { return try waitForRoom() }
      if demand, let item = observed.popFirst() {
        observedSize -= item.footprint
        return .value(item)
      }
      // A failure must not overtake what was taken ahead.
      if hasReadAhead, !observed.isEmpty { return .pending }
      do {
        switch try upstream.poll(demand: demand) {
        case .value(let item): taken = item
        case .pending: return .pending
        case .finished(let order):
          return try observeCompletion(.finished, in: context) && observed.isEmpty
            ? .finished(order) : .pending
        }
      } catch {
        if case .failed(let failure, _, _) = error,
          try !observeCompletion(.failure(failure), in: context)
        {
          return .pending
        }
        throw error
      }
    }
  }

  func transfer(_ archive: Archive, in context: Context) {
    archive.transfer(upstream)
    archive.transfer(&taken)
    archive.transfer(&observed)
    archive.transfer(&hasReadAhead)
    if archive.isRestoring { observedSize = observed.reduce(0) { $0 + $1.footprint } }
    archive.transfer(&hasEnded)
    publishes.transfer(archive)
  }

  /// Applies the effect to every value that upstream has ready, so that their publishes share a
  /// commit. Waiting for the disk once for each would limit a run to a few hundred values a second.
  private func observeAllThatAreReady(demand: Bool, in context: Context) throws(Halt) {
    // Only the last stage reads ahead. A later one, such as `prefix`, might not want those values.
    publishes.allowsBatching = demand && context.isOutermost
    hasReadAhead = false
    defer {
      publishes.allowsBatching = false
      publishes.closeBatch()
    }
    while let item = taken.take() {
      try observe(item, in: context)
      guard publishes.isBatchOpen else { return }
      hasReadAhead = true
      // Ignoring a failure or a yield is safe here, because the next poll throws it again.
      if case .value(let next)? = try? upstream.poll(demand: true) { taken = next }
    }
  }

  private func observe(_ item: Item, in context: Context) throws(Halt) {
    context.meter.spend(bytes: item.payload.size)
    do {
      try effect.react(.value(item), publishes)
      observed.append(item)
      observedSize += item.footprint
    } catch {
      try context.reject(item, as: error)
    }
  }

  /// Reacts to the completion once, and returns whether it may be passed on.
  private func observeCompletion(_ completion: Completion, in context: Context) throws(Halt) -> Bool
  {
    if !hasEnded { try? effect.react(.completion(completion), publishes) }
    hasEnded = true
    try context.yieldIfSuspended()
    return publishes.count == 0
  }

  private func waitForRoom() throws(Halt) -> Poll {
    do {
      _ = try upstream.poll(demand: false)
    } catch {
      // A failure is ignored until there is room. The input will throw it again then.
      if case .yield = error { throw error }
    }
    return .pending
  }
}
