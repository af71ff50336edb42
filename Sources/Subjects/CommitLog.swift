package import Core
package import Log

/// Puts all changes to the subjects in one order, makes them last, and then applies them.
///
/// This is the one path of a write, whatever stands behind it. `LocalLog` admits a change and then
/// commits it to a `Store`. A replicated log first has the change ordered, and every replica then
/// admits it alike. Both end in `SubjectTable.writer`, and answer through `SubjectTable.notifier`.
///
/// The hub's lock guards a commit log together with its table, so no method may block. The table
/// does not know its log. What it needs from one is in `SubjectTableDelegate`.
package protocol CommitLog: AnyObject {
  /// I/O that is to be started once the lock has been released.
  typealias Flush = @Sendable (SubjectHub) -> Void

  var table: SubjectTable { get }

  /// Where readers find the records that the table has evicted from memory.
  var archive: any RecordArchive { get }

  /// Whether the values of durable subjects outlive the process.
  var isPersistent: Bool { get }

  /// Why nothing can be committed, for as long as that lasts.
  var failure: StoreError? { get }

  var metrics: CommitMetrics { get }

  /// Takes a change, and settles its submission now or later. Returns whether it waits for room.
  func submit(_ submission: Submission) -> Bool

  /// Stores keyed state that belongs to no write. A barrier tells when that is done.
  func edit(_ state: [StateEdit])

  /// Completes the barrier once everything before it is stored, or could not be.
  func add(_ barrier: Barrier)

  /// Removes a subject that has been idle for too long.
  func expire(_ subject: Subject)

  /// Called several times a second, for periodic work.
  func tick()

  /// Takes what is waiting to be written. A loop calls it once in each pass, however many changes it has
  /// submitted, which is what groups them.
  func flush() -> Flush?

  /// When `flush` has to be called again, if anything is still waiting.
  var nextFlush: NextFlush? { get }

  /// A time that no value which has yet to be applied is stamped before. If that is earlier than
  /// `needed` and would stay so, the log has it move on soon.
  func settledTime(needing needed: Timestamp?) -> Timestamp

  /// Throws if the table may lack what others have committed. An event id that the table does not
  /// know may then be valid all the same.
  func requireUpToDate() throws(Refusal)
}

/// When a commit log wants its next `flush`.
package enum NextFlush {
  case now
  /// It waits for more writes until then.
  case at(Instant)
}

/// How a commit log's commits have gone.
package struct CommitMetrics: Sendable {
  package var times = Histogram()
  package var failures = 0
  /// What a replicated log has taken since its last snapshot, as it weighs in memory.
  package var backlog = 0
  /// Whether values are refused because those that are retained fill the store.
  package var isFull = false

  package init() {}
}

/// Someone who waits until all that came before is stored. Only its own loop calls `completion`.
package final class Barrier: @unchecked Sendable {
  let inbox: Inbox
  let completion: (StoreError?) -> Void

  init(from inbox: Inbox, completion: @escaping (StoreError?) -> Void) {
    self.inbox = inbox
    self.completion = completion
  }
}
