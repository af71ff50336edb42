import Core
import Streams

/// Runs an `Effect` as a stage, and holds the stream back while its publishes wait for room.
final class Observing: Operator {
  private let upstream: Input
  private let effect: Effect
  private let outbox: Outbox
  private var taken: Item?
  private var observed: Item?
  private var hasEnded = false

  init(_ upstream: Input, with effect: Effect, outbox: Outbox, in context: Context) {
    self.upstream = upstream
    self.effect = effect
    self.outbox = outbox
    if !context.isRestoring { try? effect.react(.subscription, outbox) }
  }

  deinit { if !hasEnded { try? effect.react(.cancel, outbox) } }

  var footprint: Int { outbox.footprint + ((taken ?? observed)?.footprint ?? 0) }

  func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
    while true {
      if taken != nil { try context.yieldIfExhausted() }
      if let item = taken.take() { try observe(item, in: context) }
      try context.yieldIfSuspended()
      if outbox.count > effect.backlog || outbox.isFull { return try waitForRoom() }
      if demand, let item = observed.take() { return .value(item) }
      do {
        switch try upstream.poll(demand: demand) {
        case .value(let item): taken = item
        case .pending: return .pending
        case .finished(let age):
          return try settle(.finished, in: context) && observed == nil ? .finished(age) : .pending
        }
      } catch {
        if case .failed(let failure, _) = error, try !settle(.failure(failure), in: context) {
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
    archive.transfer(&hasEnded)
    outbox.transfer(archive)
  }

  private func observe(_ item: Item, in context: Context) throws(Halt) {
    context.meter.spend(bytes: item.payload.size)
    do {
      try effect.react(.value(item), outbox)
      observed = item
    } catch {
      switch error {
      case .skip(let warning): context.report(.warning(warning))
      case .fail(let failure): throw .failed(failure, item.age)
      }
    }
  }

  /// Reacts to the completion once, and returns whether it may be passed on.
  private func settle(_ completion: Completion, in context: Context) throws(Halt) -> Bool {
    if !hasEnded { try? effect.react(.completion(completion), outbox) }
    hasEnded = true
    try context.yieldIfSuspended()
    return outbox.count == 0
  }

  private func waitForRoom() throws(Halt) -> Poll {
    do {
      _ = try upstream.poll(demand: false)
    } catch {
      // An input repeats its ending, so a failure can wait for its turn.
      if case .yield = error { throw error }
    }
    return .pending
  }
}
