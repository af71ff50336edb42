import Core
import Transport

package protocol ResponseStreamDelegate: AnyObject {
  /// The stream has become writable again.
  func streamDidDrain()
  /// Nothing has been sent for a heartbeat's time.
  func streamIsIdle()
  /// The stream is over, though it was not finished or cut off by its writer.
  func streamWasInterrupted()
}

/// The body of a response that is written as it happens.
package final class ResponseStream {
  /// Writes are gathered up to this size, or until a flush.
  private static let flushSize = 16 << 10

  /// Held until the stream is over.
  package var delegate: (any ResponseStreamDelegate)?
  private var connection: Connection?
  private var unflushed: [UInt8]

  init(on connection: Connection, head: [UInt8]) {
    self.connection = connection
    self.unflushed = head
  }

  private var isChunked: Bool { connection?.streamsInChunks == true }

  package var isWritable: Bool { connection?.transport.isWritable == true }

  /// A chunk that is written alone goes to the transport without being copied.
  package func write(_ chunk: Chunk) {
    if !isChunked {
      unflushed += chunk.payload
    } else if unflushed.isEmpty {
      unflushed = chunk.wire
    } else {
      unflushed += chunk.wire
    }
    if unflushed.count >= Self.flushSize { flush() }
  }

  package func flush() {
    guard !unflushed.isEmpty else { return }
    var bytes: [UInt8] = []
    swap(&bytes, &unflushed)
    connection?.stream(bytes)
  }

  package func finish() {
    if isChunked { unflushed.append(ascii: "0\r\n\r\n") }
    cutOff()
  }

  /// Ends without the last chunk, so that the client can tell that the body is incomplete.
  package func cutOff() {
    flush()
    delegate = nil
    guard let connection = connection.take() else { return }
    connection.enter(.closing(lingers: false))
    connection.advance()
  }

  func interrupt() {
    delegate.take()?.streamWasInterrupted()
    cutOff()
  }

  func connectionDidClose() {
    connection = nil
    delegate.take()?.streamWasInterrupted()
  }
}
