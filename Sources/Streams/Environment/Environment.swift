package import Core
package import Signals

/// All that a run sees of the world. The server gives the real one, and a simulation its own.
package protocol Environment: AnyObject {
  var loop: Loop { get }
  var limits: Limits { get }
  /// What all runs hold together, in bytes.
  var runMemory: Gauge { get }
  /// The store-wide sequence of the newest publish that this loop has seen. It gives timers and
  /// subscriptions an age among publishes.
  var sequence: UInt64 { get }

  /// A number from 0 up to but not including 1.
  func random() -> Double

  /// Whether the run has to count every value once. Its failures then cost one value or stall it.
  var isDurable: Bool { get }

  /// Starts to read, and starts a shared pipeline's run if that is due. The new reader's `wake` is
  /// never called from within this or its `next`, but other readers' may be.
  func read(_ query: LogQuery, wake: @escaping () -> Void) throws(StreamError) -> any SubjectReader

  /// Publishes to a subject, waiting for as long as it is full. Unless the ticket has the outcome,
  /// `completion` is called later, once.
  func publish(
    _ assignment: Assignment, then completion: @escaping (Assignment.Outcome) -> Void
  ) -> Assignment.Ticket

  /// A durable run's publishes are seen only once it commits. If it could read back what it has just
  /// published to that subject, this calls `suspend`, and calls the result of that after the commit.
  func awaitCommit(afterPublishingTo subject: Name, suspend: () -> () -> Void)

  /// Notes that an operator has dropped a value.
  func countMissedValue()

  /// Writes one line to the server's log. It escapes whatever could break the line.
  func log(_ message: String, isError: Bool)

  /// The way out to other servers.
  var outbound: any Outbound { get }
}
