import HTTP

/// What has been read from sockets in this poll, and is yet to be handed to their connections.
///
/// The kernel's TCP code and ours each fill the processor's caches. Reading all that is ready, and
/// then handling all of it, takes far less time than taking turns. `Departures` is the other half.
final class Arrivals {
  private struct Arrival {
    let connection: Connection
    let bytes: [UInt8]
  }

  private static let (maxCount, maxSize) = (64, 64 << 10)

  private var arrivals: [Arrival] = []
  private var size = 0

  func add(_ bytes: [UInt8], for connection: Connection) {
    arrivals.append(Arrival(connection: connection, bytes: bytes))
    size += bytes.count
    if arrivals.count >= Self.maxCount || size >= Self.maxSize { deliver() }
  }

  /// A connection that has closed meanwhile ignores its bytes.
  func deliver() {
    guard !arrivals.isEmpty else { return }
    for arrival in arrivals { arrival.connection.transportDidReceive(arrival.bytes) }
    arrivals.removeAll(keepingCapacity: true)
    size = 0
  }
}
