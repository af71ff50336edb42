import Core
import Log

/// A store that answers only when a test tells it to, and fails when told to.
final class ManualStore: Store {
  struct Committed {
    let life: UInt64
    let offset: Int
    let sequence: UInt64
    let bytes: [UInt8]
  }

  private struct State {
    var waiting: [@Sendable (_ fails: Bool) -> Void] = []
    var journal: [Committed] = []
    var values: [UInt64: [[UInt8]]] = [:]
    var sequence: UInt64 = 0
    var reads = 0
  }

  let epoch = Epoch(bits: 42)
  let keepsValues: Bool
  private let state = Locked(State())

  init(keepsValues: Bool) { self.keepsValues = keepsValues }

  /// Every value that was ever committed, in order.
  var journal: [Committed] { state.withLock { $0.journal } }
  var waitingCount: Int { state.withLock { $0.waiting.count } }
  var reads: Int { state.withLock { $0.reads } }

  func answer(at index: Int = 0, failing fails: Bool = false) {
    state.withLock { $0.waiting.remove(at: index) }(fails)
  }

  func commit(_ writes: [Write], then: @escaping @Sendable (Result<UInt64, StoreError>) -> Void) {
    wait { fails in
      then(fails ? .failure(StoreError("the disk is full")) : .success(self.record(writes)))
    }
  }

  func read(
    life: UInt64, offsets: Range<Int>,
    then: @escaping @Sendable (Result<[[UInt8]], StoreError>) -> Void
  ) {
    wait { fails in
      guard !fails else { return then(.failure(StoreError("the disk is failing"))) }
      let values = self.state.withLock { state in
        state.reads += 1
        return Array(state.values[life, default: []][offsets])
      }
      then(.success(values))
    }
  }

  private func wait(_ answer: @escaping @Sendable (Bool) -> Void) {
    state.withLock { $0.waiting.append(answer) }
  }

  private func record(_ writes: [Write]) -> UInt64 {
    state.withLock { state in
      let first = state.sequence + 1
      for write in writes {
        precondition(write.offset == state.values[write.life, default: []].count)
        for (index, value) in write.values.enumerated() {
          let sequence = state.sequence + UInt64(index) + 1
          state.values[write.life, default: []].append(Array(value))
          state.journal.append(
            Committed(
              life: write.life, offset: write.offset + index, sequence: sequence,
              bytes: Array(value)))
        }
        state.sequence += write.sequenceCount
      }
      return first
    }
  }
}
