/// The only source of time. The server injects the system's, and tests a virtual one.
package protocol Clock: Sendable {
  var now: Instant { get }
  var date: Timestamp { get }
}
