package import Core

/// What a store holds when it is opened, less the records.
package struct Contents: Sendable {
  /// A subject's state, and where its records end.
  package struct StoredLog: Sendable {
    package let state: LogState
    package let tail: Mark

    package init(state: LogState, tail: Mark) {
      self.state = state
      self.tail = tail
    }
  }

  /// An idempotency key, and what was committed with it.
  package struct UsedKey: Sendable {
    package let key: IdempotencyKey
    /// The place after the last value.
    package let position: Position
    package let count: Int
    package let didEnd: Bool
    package let time: Timestamp

    package init(
      _ key: IdempotencyKey, position: Position, count: Int, didEnd: Bool, time: Timestamp
    ) {
      self.key = key
      self.position = position
      self.count = count
      self.didEnd = didEnd
      self.time = time
    }
  }

  /// At least the highest sequence that was given out before this start, or 0 for a new store.
  package var sequence: UInt64 = 0
  /// At least the highest incarnation that ever had a value or a signal.
  package var lastIncarnation: UInt64 = 0
  /// In the order of their incarnations.
  package var logs: [StoredLog] = []
  package var signals: [UInt64: [StoredSignal]] = [:]

  /// These two are oldest first.
  package var tombstones: [Tombstone] = []
  package var keys: [UsedKey] = []
  package var defaults: [NamePattern: SubjectSettings] = [:]
  package var state = KeyedState()
  package var foldedTombstones = FoldedTombstones()
  package var clock = ClockHistory()
  /// The time of the last commit, or of a clean stop.
  package var lastTime = Timestamp.earliest

  package init() {}
}
