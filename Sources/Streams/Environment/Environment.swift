package import Core
package import JSON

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

  /// Starts to read. The new reader's `wake` is never called from within this or its `next`, but
  /// other readers' may be.
  func read(
    _ query: SubjectQuery, wake: @escaping () -> Void
  ) throws(StreamError) -> any SubjectReader

  /// Starts to read the log of a shared pipeline, and starts its run if that is due. `parameters`
  /// has been checked against the definition. `site` and `resume` are as in a `SubjectQuery`.
  func read(
    shared pipeline: Name, parameters: JSON.Object, site: String?, resume: String?,
    wake: @escaping () -> Void
  ) throws(StreamError) -> any SubjectReader

  /// Publishes to a subject, waiting for as long as it is full. `completion` is called later, once.
  func publish(
    _ assignment: Assignment, then completion: @escaping (Assignment.Outcome) -> Void
  ) -> Assignment.Ticket

  /// Writes one line to the server's log. It escapes whatever could break the line.
  func log(_ message: String, isError: Bool)

  /// The way out to other servers.
  var outbound: any Outbound { get }
}
