import Core
import HTTP

/// The `ResponseStream` of an `HTTP1Connection`.
///
/// It has the connection to itself, so it is writable whenever the transport is, and it tells the
/// connection when it ends.
final class HTTP1ResponseStream: ResponseStream {
  /// Writes are gathered until they reach this size, or until a flush.
  private static let flushThreshold = 16 << 10

  var delegate: (any ResponseStreamDelegate)?
  /// `nil` once the stream has ended.
  private var connection: HTTP1Connection?
  private var unflushed: [UInt8]

  init(on connection: HTTP1Connection, head: [UInt8]) {
    self.connection = connection
    unflushed = head
  }

  // MARK: ResponseStream

  var isWritable: Bool { connection?.isWritable == true }

  func write(_ payload: Payload) {
    let bytes = isChunked ? payload.framed(by: ChunkedEncoding.self) : payload.bytes
    if unflushed.isEmpty {
      // A payload that is written alone reaches the transport without being copied.
      unflushed = bytes
    } else {
      unflushed += bytes
    }
    if unflushed.count >= Self.flushThreshold { flush() }
  }

  func flush() {
    guard !unflushed.isEmpty else { return }
    var bytes: [UInt8] = []
    swap(&bytes, &unflushed)
    connection?.writeStreamed(bytes)
  }

  func finish() {
    if isChunked { unflushed.append(ascii: ChunkedEncoding.lastChunk) }
    end(isComplete: true)
  }

  /// The client can tell that the body is incomplete, because the last chunk is missing.
  func abort() { end(isComplete: false) }

  func reset() { connection?.close() }

  // MARK: For the connection

  /// Ends the stream, although its writer has not finished, while the connection can still send.
  func interrupt() {
    delegate.take()?.streamWasInterrupted()
    end(isComplete: false)
  }

  func connectionDidClose() {
    connection = nil
    delegate.take()?.streamWasInterrupted()
  }

  private var isChunked: Bool { connection?.isStreamChunked == true }

  private func end(isComplete: Bool) {
    flush()
    delegate = nil
    connection.take()?.streamDidEnd(isComplete: isComplete)
  }
}
