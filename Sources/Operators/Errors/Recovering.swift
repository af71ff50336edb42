import JSON
import Signals
import Streams

/// A running `catch`. It passes on upstream's values, and switches to another input if that fails.
struct Recovering: Operator {
  private var current: Input
  private let recover: (StreamError, EventOrder, Context) -> Input
  private var caught: StreamError?
  private var demandHistory = DemandHistory()
  private(set) var footprint = 0

  init(_ upstream: Input, recover: @escaping (StreamError, EventOrder, Context) -> Input) {
    current = upstream
    self.recover = recover
  }

  var holdsState: Bool { caught != nil }

  mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
    demandHistory.note(demand, in: context)
    do {
      return try current.poll(demand: demand)
    } catch {
      guard caught == nil, case .failed(let failure, let order, _) = error else { throw error }
      goOn(after: failure, at: demandHistory.event(after: order), in: context)
      return try current.poll(demand: demand)
    }
  }

  mutating func transfer(_ archive: Archive, in context: Context) {
    demandHistory.transfer(archive)
    archive.transfer(&caught)
    if archive.isRestoring, let caught { goOn(after: caught, at: context.order, in: context) }
    archive.transfer(current)
  }

  private mutating func goOn(after failure: StreamError, at order: EventOrder, in context: Context)
  {
    caught = failure
    footprint = Payload(checked: failure.json).footprint
    current = recover(failure, order, context)
  }
}
