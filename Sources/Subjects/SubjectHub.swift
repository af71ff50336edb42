package import Core
import Log

/// All subjects, shared by all loops. Each loop reaches them through a `SubjectPort` of its own.
///
/// One lock guards the table and its commit log. The store-wide order serialises commits anyway,
/// and a loop takes the lock for each publish and each page, not for each subscriber. Whatever is
/// reached from a `SubjectTable` is behind this lock, and is kept outside it only as `Guarded`.
package final class SubjectHub: Sendable {
  private struct State {
    let log: any CommitLog
    /// `log.table`, kept here to save a call through the protocol for each use.
    let table: SubjectTable
  }

  package let options: SubjectTable.Options
  /// Whether the values of durable subjects outlive the process.
  package let isPersistent: Bool

  let archive: any RecordArchive
  private let state: Locked<Guarded<State>>

  /// Puts a new log and its table behind the lock.
  package init(of guarded: Guarded<some CommitLog>) {
    let state = Guarded(State(log: guarded.unchecked, table: guarded.unchecked.table))
    options = state.unchecked.table.options
    isPersistent = state.unchecked.log.isPersistent
    archive = state.unchecked.log.archive
    self.state = Locked(state)
  }

  /// What is held outside the logs, which the logs make room for.
  package var memory: MemoryAccount { options.memory }

  /// False while no subject or pattern has had `verify`. It takes no lock.
  package var mayVerify: Bool { options.verifySightings.value > 0 }

  /// The setting `verify` that binds a name: its subject's own, or else a pattern's.
  package func verification(for name: Name) -> [UInt8]? {
    withTable { $0.catalog.verification(for: name) }
  }

  /// Every setting `verify`. It holds the lock while it goes through all subjects.
  package var verifications: Set<[UInt8]> {
    guard mayVerify else { return [] }
    return withTable { table in
      Set(table.catalog.subjects.compactMap(\.settings.verify))
        .union(table.catalog.allDefaults.compactMap(\.value.verify))
    }
  }

  /// Runs `body` under the lock, then wakes each loop that it left news for, once.
  package func withTable<Result, Failure>(
    _ body: (SubjectTable) throws(Failure) -> Result
  ) throws(Failure) -> Result {
    try withLog { _, table throws(Failure) in try body(table) }
  }

  /// Like `withTable`.
  func withLog<Result, Failure>(
    _ body: (any CommitLog, SubjectTable) throws(Failure) -> Result
  ) throws(Failure) -> Result {
    var signalled: [Inbox] = []
    defer { for inbox in signalled { inbox.wake() } }
    return try state.withLock { guarded throws(Failure) in
      let state = guarded.unchecked
      defer { state.table.notifier.takeSignalled(into: &signalled) }
      return try body(state.log, state.table)
    }
  }
}

/// A reference to something behind the hub's lock, which may be kept outside that lock.
///
/// Opening it takes the table, and a table is only ever handed out under the lock.
package struct Guarded<Value>: @unchecked Sendable {
  /// Only the hub, which has the lock, reads this without a table.
  fileprivate var unchecked: Value

  package init(_ value: Value) { unchecked = value }

  package subscript(_: SubjectTable) -> Value {
    get { unchecked }
    set { unchecked = newValue }
  }
}

extension Guarded where Value: AnyObject {
  /// Comparing identities touches no guarded state.
  var id: ObjectIdentifier { ObjectIdentifier(unchecked) }
}
