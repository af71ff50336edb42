package import Core
package import Signals

/// Everything outside a run that it can see or affect. The server supplies the real one, and
/// simulations and tests their own. It is used only on its `loop`.
package protocol Environment: AnyObject {
  var loop: Loop { get }
  var limits: Limits { get }
  /// The account in which all runs count what they hold.
  var memory: MemoryAccount { get }
  /// The store-wide sequence of the newest publish that this loop has seen. It places timers and
  /// subscriptions among publishes in the `EventOrder`.
  var sequence: UInt64 { get }

  /// Brings `sequence` up to the present. A loop hears only of publishes to the subjects that it reads.
  func refreshSequence()

  /// The present, held back by any publish that is still being committed. Once this returns, the
  /// loop's readers have every value that was published before that date.
  ///
  /// - Parameter needed: A date that the caller is waiting for. Where only commits move time on, as in
  ///   a cluster, one is made if need be.
  func settledDate(needing needed: Timestamp?) -> Timestamp

  /// Finds a subject's newest value, counting what this run has published, without creating the
  /// subject. `completion` is called once: at once, unless the value has to be read from the store.
  func newestValue(
    of subject: Name, then completion: @escaping (Result<[UInt8]?, StreamError>) -> Void)

  /// A number from 0 up to but not including 1.
  func random() -> Double

  /// Whether the run must count every value exactly once. A failure then skips one value or stalls
  /// the run, rather than ending it.
  var isDurable: Bool { get }

  /// Opens a reader, and starts the shared pipeline that it reads if that is not running.
  ///
  /// `wake` is never called from within this method or the reader's `next`, but the `wake` of other
  /// readers may be.
  func read(_ query: LogQuery, wake: @escaping () -> Void) throws(StreamError) -> any SubjectReader

  /// Opens a reader of who is present at a subject. It tells how that differs from `known`.
  func watchPresence(of subject: Name, knowing known: Set<UserID>, wake: @escaping () -> Void)
    -> any PresenceReader

  /// Publishes to a subject, waiting for as long as it is full. Unless the ticket has the outcome,
  /// `completion` is called later, once.
  func publish(
    _ assignment: Assignment, then completion: @escaping (Assignment.Outcome) -> Void
  ) -> Assignment.Ticket

  /// A durable run's publishes become visible only when it commits. If the run itself reads
  /// `subject`, it must wait for that to keep its events in order. In that case this calls
  /// `suspend`, and calls the closure which that returns after the commit.
  func awaitCommit(afterPublishingTo subject: Name, suspend: () -> () -> Void)

  /// Counts, for metrics, a value that an operator has dropped.
  func countMissedValue()

  /// Writes one line to the server's log, escaping anything that could break the line.
  func log(_ message: String, isError: Bool)

  /// Makes HTTP requests to other servers.
  var outbound: any Outbound { get }
}
