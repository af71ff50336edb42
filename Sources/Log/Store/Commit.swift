package import Core

/// Everything that a store is to do in one transaction.
package struct Commit: Sendable {
  /// What a store reports of a commit that has succeeded.
  package struct Outcome: Sendable {
    /// The sequence of the first value, signal or ending. The others follow it without a break, and
    /// every later commit's follow those, even after a restart.
    package let firstSequence: UInt64
    /// One for each search.
    package var lookupResults: [LookupResult?] = []
    /// What the store takes on disk, less what it is about to give back, if it has just measured.
    package var size: Int?
    /// Whether it has more space to give back, for which it wants another commit.
    package var hasBacklog = false
    /// Whether values or the probe reached the disk. That ends an outage.
    package var didWriteToDisk = false

    package init(firstSequence: UInt64) { self.firstSequence = firstSequence }
  }

  package let time: Timestamp
  /// The highest incarnation given out so far. After a restart, only higher ones may be.
  package let lastIncarnation: UInt64
  /// The subjects whose state is new or has changed. Each replaces what was stored for its
  /// incarnation. They are stored before the writes.
  package var logs: [LogState] = []
  /// By incarnation, the records in memory of subjects that have just become durable. They are
  /// stored before the writes.
  package var backfills: [UInt64: Excerpt] = [:]
  /// One that ends with `deleted` removes its log and leaves a tombstone.
  package var writes: [Write] = []
  package var edits = Edits()
  package var searches: [Search] = []
  /// Asks the store to free shed records, drop expired idempotency keys, fold old tombstones, and
  /// report its size. It is set about once a second, or when that size is wanted.
  package var includesUpkeep = false
  /// After a failure, how many bytes the store is to try to write, apart from the transaction.
  package var probe = 0

  package init(at time: Timestamp, lastIncarnation: UInt64) {
    self.time = time
    self.lastIncarnation = lastIncarnation
  }

  package var sequenceCount: UInt64 { writes.reduce(0) { $0 + $1.sequenceCount } }

  /// The size of the values that are to be stored.
  package var durableSize: Int {
    let written = writes.reduce(0) { $0 + ($1.isDurable ? $1.values.bytes.count : 0) }
    return backfills.values.lazy.flatMap(\.records).reduce(written) { $0 + $1.bytes.count }
  }

  /// Whether it stores anything that an event id can point to.
  package var storesEvents: Bool { !backfills.isEmpty || writes.contains(where: \.isDurable) }

  package var changesDisk: Bool {
    !logs.isEmpty || !edits.isEmpty || writes.contains(where: \.isDurable)
  }
}
