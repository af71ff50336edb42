// The parts of `memory` that clients can fill other than by publishing or by running pipelines. The
// logs have the use of each part while it is free.
extension Limits {
  /// What request bodies may hold before further ones have to wait.
  package var bodiesMemory: Int { memory / 2 }

  /// What large replies may hold before further ones have to wait.
  package var repliesMemory: Int { max(memory / 8, 8 * value) }

  /// What idempotency keys may hold before new ones are refused. A key has to be kept for ten
  /// minutes, so the floor lets even the smallest server take over a hundred a second.
  package var keysMemory: Int { max(memory / 4, 16 << 20) }
}
