import Glibc
import Transport

/// The handlers that have been given bytes during this poll, and have yet to act on them.
///
/// The kernel's TCP code and Weir's own code each fill the processor's caches. Reading every ready
/// socket first and handling all the input afterwards therefore takes far less time than alternating
/// between the two. `WriteBatch` does the same for output.
final class ReadBatch {
  private static let maxHandlers = 64
  private static let maxBytes = 64 << 10

  /// Every socket of the worker reads into this buffer, and its handler copies only what was read.
  private let buffer = UnsafeMutableBufferPointer<UInt8>.allocate(capacity: maxBytes)
  private var handlers: [any TransportHandler] = []
  private var byteCount = 0

  deinit { buffer.deallocate() }

  /// Reads once from a socket and passes the bytes to its handler. Returns the result of `recv`.
  func read(from descriptor: Int32, for handler: any TransportHandler) -> Int {
    let count = recv(descriptor, buffer.baseAddress, buffer.count, 0)
    guard count > 0 else { return count }
    handler.transportDidRead(buffer.span.extracting(first: count))
    handlers.append(handler)
    byteCount += count
    if handlers.count >= Self.maxHandlers || byteCount >= Self.maxBytes { flush() }
    return count
  }

  /// Lets each handler act on what it was given.
  func flush() {
    guard !handlers.isEmpty else { return }
    for handler in handlers { handler.transportDidFinishReading() }
    handlers.removeAll(keepingCapacity: true)
    byteCount = 0
  }
}
