package import Core
import Synchronization

/// Whom a request counts against.
package enum ClientID: Hashable, Sendable {
  case user(UserID)
  /// An `IPAddress.site`.
  case address(IPAddress)
}

/// What one client is using. Its `ClientLedger` keeps it for as long as anything else refers to it.
///
/// Any thread may use it.
package final class Client: Sendable {
  let streams = Atomic(0)
  /// Like `theoreticalArrival`, this changes only under the ledger's lock.
  let subjects = Atomic(0)
  /// When its next request would be due if it kept exactly to its rate, as `Instant.nanoseconds`.
  /// The generic cell rate algorithm calls this the theoretical arrival time.
  let theoreticalArrival = Atomic(Int.min)

  /// Gives back what `ClientLedger.openStream` has counted.
  package func closeStream() { streams.subtract(1, ordering: .relaxed) }
}
