import Signals
import Streams

/// Passes upstream on, with another error in place of its own.
struct MappingFailure: Operator {
  private let upstream: Input
  private let transform: (StreamError) -> StreamError

  init(_ upstream: Input, in context: Context, transform: @escaping (StreamError) -> StreamError) {
    self.upstream = upstream
    self.transform = transform
    context.mapFailure = transform
  }

  var holdsState: Bool { false }

  func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
    do {
      return try upstream.poll(demand: demand)
    } catch {
      guard case .failed(let failure, let order, let causeSequence) = error else { throw error }
      // Upstream repeats its failure, so one error need not climb a whole chain in one turn.
      try context.yieldIfExhausted()
      throw .failed(transform(failure), order, causeSequence: causeSequence)
    }
  }

  func transfer(_ archive: Archive, in context: Context) { archive.transfer(upstream) }
}
