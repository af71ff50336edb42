package import Core

/// The store that only numbers writes. The logs in memory are the one copy of each value.
package final class MemoryStore: Store {
  package let epoch = Epoch(bits: .random(in: 0 ... .max))
  package let keepsValues = false
  private let nextSequence = Locked<UInt64>(1)

  package init() {}

  package func commit(
    _ writes: [Write], then: @escaping @Sendable (Result<UInt64, StoreError>) -> Void
  ) {
    let count = writes.reduce(0) { $0 + $1.sequenceCount }
    let first = nextSequence.withLock { next in
      defer { next += count }
      return next
    }
    then(.success(first))
  }

  package func read(
    life: UInt64, offsets: Range<Int>,
    then: @escaping @Sendable (Result<[[UInt8]], StoreError>) -> Void
  ) {
    then(.failure(StoreError("the in-memory store keeps no copy of values")))
  }
}
