import Core
import Log

/// The news that waits for one loop. It is guarded by the hub's lock, `wake` aside.
final class Inbox: @unchecked Sendable {
  /// Views whose subject has changed since they last looked.
  var staleViews: [SubjectView] = []
  /// New subjects that a merged reader on this loop matches.
  var matches: [(watch: Watch, view: SubjectView, hold: RetentionHold?)] = []
  var settled: [Submission] = []
  var passed: [(barrier: Barrier, error: StoreError?)] = []
  /// Whether the loop has been asked to come and look.
  var isSignalled = false

  /// Set once, before the inbox is shared.
  var wake: @Sendable () -> Void = {}
}
