import Signals
import Streams

/// Passes on upstream's values, and replaces its error if it fails.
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
      // Without this check, one error could go through a whole chain of expensive expressions in a
      // single turn. Yielding is safe, because upstream repeats its failure.
      try context.yieldIfExhausted()
      throw .failed(transform(failure), order, causeSequence: causeSequence)
    }
  }

  func transfer(_ archive: Archive, in context: Context) { archive.transfer(upstream) }
}
