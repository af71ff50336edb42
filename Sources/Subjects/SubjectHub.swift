package import Core
package import Log

/// All subjects, shared by all loops. Each loop reaches them through a `SubjectPort` of its own.
///
/// One lock guards the table. The store-wide order serialises commits anyway, and a loop takes the
/// lock for each publish and each page, not for each subscriber.
package final class SubjectHub: Sendable {
  /// What runs hold, which the logs make room for.
  package let runMemory = Gauge()
  let store: any Store
  package let isClustered: Bool
  private let table: Locked<SubjectTable>

  /// `linger` is how long a subject that was never published to outlives its last subscriber.
  /// A cluster's hub does not use its store, and does nothing until a `Replica` follows its journal.
  package init(
    store: any Store, clock: any Clock, limits: Limits, linger: Interval, transient: TransientNames,
    isClustered: Bool
  ) {
    self.store = store
    self.isClustered = isClustered
    table = Locked(
      SubjectTable(
        store: store, clock: clock, limits: limits, linger: linger, transient: transient,
        isClustered: isClustered)
    )
  }

  /// Runs `body` under the lock, then wakes each loop that it left news for, once.
  func withTable<Result, Failure>(
    _ body: (SubjectTable) throws(Failure) -> Result
  ) throws(Failure) -> Result {
    var signalled: [Inbox] = []
    defer { for inbox in signalled { inbox.wake() } }
    return try table.withLock { table throws(Failure) in
      defer { swap(&signalled, &table.signalled) }
      return try body(table)
    }
  }

  /// Hands what is waiting to the store, unless it is still busy with the last group.
  func commit() {
    guard let commit = withTable({ $0.beginCommit() }) else { return }
    store.commit(commit) { result in
      self.withTable { $0.end(commit, result) }
    }
  }
}
