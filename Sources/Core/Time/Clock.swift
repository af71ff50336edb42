/// The only source of time. The server supplies the system's clock, and tests a `VirtualClock`.
package protocol Clock: Sendable {
  /// Monotonic time, for timers and for measuring durations.
  var now: Instant { get }
  /// Wall-clock time, which can jump in either direction.
  var date: Timestamp { get }
}
