import Streams

/// Passes upstream on, with another error in place of its own.
struct MappingFailure: Operator {
  let upstream: Input
  let transform: (StreamError) -> StreamError

  func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
    do {
      return try upstream.poll(demand: demand)
    } catch {
      guard case .failed(let failure, let age) = error else { throw error }
      // Upstream repeats its failure, so one error need not climb a whole chain in one turn.
      try context.yieldIfExhausted()
      throw .failed(transform(failure), age)
    }
  }

  func transfer(_ archive: Archive, in context: Context) { archive.transfer(upstream) }
}
