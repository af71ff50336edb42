import Core
import Streams

/// Runs an `Effect` as a stage, and holds the stream back while its publishes are unanswered.
final class Observing: Operator {
  /// A publish that is answered sooner is not back-pressure. To withdraw demand for each one would
  /// make a current value upstream skip values for no reason.
  private static let patience = Interval.milliseconds(1)

  private let upstream: Input
  private let effect: Effect
  private let outbox: Outbox
  private let alarm: Alarm
  private var isStalled = false
  private var taken: Item?
  private var observed: Item?
  private var hasEnded = false

  init(_ upstream: Input, with effect: Effect, outbox: Outbox, in context: Context) {
    self.upstream = upstream
    self.effect = effect
    self.outbox = outbox
    alarm = Alarm(in: context)
    if !context.isRestoring { try? effect.react(.subscription, outbox) }
  }

  deinit { if !hasEnded { try? effect.react(.cancel, outbox) } }

  var footprint: Int { outbox.footprint + ((taken ?? observed)?.footprint ?? 0) }

  func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
    while true {
      if taken != nil { try context.yieldIfExhausted() }
      if let item = taken.take() { try observe(item, in: context) }
      if outbox.count > effect.backlog || outbox.isFull { return try wait(demand: demand) }
      alarm.cancel()
      isStalled = false
      if demand, let item = observed.take() { return .value(item) }
      do {
        switch try upstream.poll(demand: demand) {
        case .value(let item): taken = item
        case .pending: return .pending
        case .finished(let age):
          return settle(.finished) && observed == nil ? .finished(age) : .pending
        }
      } catch {
        if case .failed(let failure, _) = error, !settle(.failure(failure)) { return .pending }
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
  private func settle(_ completion: Completion) -> Bool {
    if !hasEnded { try? effect.react(.completion(completion), outbox) }
    hasEnded = true
    return outbox.count == 0
  }

  private func wait(demand: Bool) throws(Halt) -> Poll {
    if alarm.takeFiring() != nil || !demand { isStalled = true }
    guard isStalled else {
      if !alarm.isSet { alarm.set(after: Self.patience) }
      return .pending
    }
    do {
      _ = try upstream.poll(demand: false)
    } catch {
      // An input repeats its ending, so a failure can wait for its turn.
      if case .yield = error { throw error }
    }
    return .pending
  }
}
