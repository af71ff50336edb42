import Core

/// Small writes that are put off for a few microseconds, and then sent one after another.
///
/// This keeps the processor's caches warm, as `ReadBatch` explains. No write waits for others to
/// join it, because the event loop flushes the batch after each of its phases.
final class WriteBatch {
  private struct Write {
    let socket: Socket
    /// Where its bytes are in the batch's buffer.
    let range: Range<Int>
  }

  /// A larger write is sent at once, since copying it would cost more than batching saves.
  static let maxWriteSize = 1024
  private static let maxWrites = 32

  private var writes: [Write] = []
  private var buffer: [UInt8] = []

  func add(_ bytes: [UInt8], for socket: Socket) {
    writes.append(Write(socket: socket, range: buffer.count..<buffer.count + bytes.count))
    buffer.append(span: bytes.span)
    if writes.count >= Self.maxWrites { flush() }
  }

  func flush() {
    guard !writes.isEmpty else { return }
    let bytes = buffer
    for write in writes { write.socket.sendBatched(bytes.span.extracting(write.range)) }
    // While a second reference lives, emptying the buffer would allocate a new one.
    _ = consume bytes
    writes.removeAll(keepingCapacity: true)
    buffer.removeAll(keepingCapacity: true)
  }
}
