import JSON
import Signals
import Streams

/// A running `catch`. It passes on upstream's values, and switches to another input if that fails.
struct Recovering: Operator {
  private var current: Input
  private let recover: (StreamError, Context) -> Input
  private var caught: StreamError?
  private(set) var footprint = 0

  init(_ upstream: Input, recover: @escaping (StreamError, Context) -> Input) {
    current = upstream
    self.recover = recover
  }

  var holdsState: Bool { caught != nil }

  mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
    do {
      return try current.poll(demand: demand)
    } catch {
      guard caught == nil, case .failed(let failure, _, _) = error else { throw error }
      goOn(after: failure, in: context)
      return try current.poll(demand: demand)
    }
  }

  mutating func transfer(_ archive: Archive, in context: Context) {
    archive.transfer(&caught)
    if archive.isRestoring, let caught { goOn(after: caught, in: context) }
    archive.transfer(current)
  }

  private mutating func goOn(after failure: StreamError, in context: Context) {
    caught = failure
    footprint = Payload(checked: failure.json).footprint
    current = recover(failure, context)
  }
}
