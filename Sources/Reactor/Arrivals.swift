import Glibc
import HTTP

/// The connections that have been given bytes in this poll, and are yet to act on them.
///
/// The kernel's TCP code and ours each fill the processor's caches. Reading all that is ready, and
/// then handling all of it, takes far less time than taking turns. `Departures` is the other half.
final class Arrivals {
  private static let (maxCount, maxSize) = (64, 64 << 10)

  /// Shared by all connections, which keep a copy of just what was read.
  private let buffer = UnsafeMutableBufferPointer<UInt8>.allocate(capacity: maxSize)
  private var connections: [Connection] = []
  private var size = 0

  deinit { buffer.deallocate() }

  /// Returns what `recv` does.
  func receive(from descriptor: Int32, for connection: Connection) -> Int {
    let count = recv(descriptor, buffer.baseAddress, buffer.count, 0)
    guard count > 0 else { return count }
    connection.transportDidRead(buffer.span.extracting(first: count))
    connections.append(connection)
    size += count
    if connections.count >= Self.maxCount || size >= Self.maxSize { deliver() }
    return count
  }

  func deliver() {
    guard !connections.isEmpty else { return }
    for connection in connections { connection.transportDidFinishReading() }
    connections.removeAll(keepingCapacity: true)
    size = 0
  }
}
