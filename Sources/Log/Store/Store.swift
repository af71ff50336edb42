package import Core

/// Where values are committed before anyone sees them, and where their order is decided.
///
/// A store may call back on any thread, before or after the call returns. It never blocks a caller.
package protocol Store: RecordArchive {

  var epochs: EpochHistory { get }

  /// Whether its data survives a restart. If not, its commits have only `writes`, and nothing is
  /// read back.
  var isPersistent: Bool { get }

  /// How long a commit may wait for more writes, because each commit costs much more than a write.
  var groupCommitDelay: Interval { get }

  /// Commits all or nothing. There is one commit at a time: what arrives meanwhile forms the next.
  func commit(_ commit: Commit, then: @escaping Reply<Commit.Outcome>)

  /// Tidies up before the process ends. Nothing is lost if it is never called.
  func finish(then done: @escaping @Sendable () -> Void)

}

extension Store {

  package func finish(then done: @escaping @Sendable () -> Void) { done() }
}

/// Why a store or a journal could not do what it was asked, in words for the log.
package struct StoreError: Error, Hashable {
  package let message: String

  package init(_ message: String) { self.message = message }
}
