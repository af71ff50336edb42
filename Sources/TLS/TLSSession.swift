import CSSL
import Core

/// The server's end of one TLS connection. It turns bytes into other bytes, and knows no socket.
///
/// Only one thread at a time may use it. OpenSSL reads and writes through a `BIO` that points back
/// here, unretained, which is safe because the `BIO` is freed with this object. Unlike OpenSSL's
/// memory `BIO`, it keeps no buffer between calls.
final class TLSSession {
  enum HandshakeProgress {
    case needsInput
    /// `unread` is the input that came after the handshake's last message.
    case finished(unread: [UInt8])
    case failed
  }

  enum InputState {
    case open
    /// The client has said that it will send no more.
    case ended
    case failed
  }

  /// The most plaintext in one record.
  private static let maxRecordLength = 16 << 10
  /// The most bytes that encryption adds to a record.
  private static let recordOverhead = 32

  private let ssl: OpaquePointer
  /// What OpenSSL has yet to read. It is empty except during a call that was given input.
  private var input = UnsafeRawBufferPointer(start: nil, count: 0)
  private var output: [UInt8] = []

  /// Fails only for lack of memory.
  init?(presenting credentials: Credentials) {
    guard let ssl = SSL_new(credentials.context) else { return nil }
    self.ssl = ssl
    guard let bio = BIO_new(Self.bioMethod) else { return nil }
    BIO_set_data(bio, Unmanaged.passUnretained(self).toOpaque())
    BIO_set_init(bio, 1)
    SSL_set_bio(ssl, bio, bio)
    SSL_set_accept_state(ssl)
  }

  deinit { SSL_free(ssl) }

  /// The name of the protocol that ALPN has chosen, or `nil` if the client offered none.
  var chosenProtocol: String? {
    var name: UnsafePointer<UInt8>?
    var length: UInt32 = 0
    SSL_get0_alpn_selected(ssl, &name, &length)
    return name.map { String(utf8: UnsafeBufferPointer(start: $0, count: Int(length))) }
  }

  /// Removes what has to be sent to the client. Any of the other methods may add to that.
  func takeOutput() -> [UInt8] {
    defer { output = [] }
    return output
  }

  func continueHandshake(with bytes: Span<UInt8>) -> HandshakeProgress {
    reading(bytes) {
      if SSL_do_handshake(ssl) == 1 { return .finished(unread: Array(input)) }
      return stateAfterStopping() == .open ? .needsInput : .failed
    }
  }

  /// Passes on the plaintext of each record that these bytes complete.
  func decrypt(_ bytes: Span<UInt8>, into receive: (Span<UInt8>) -> Void) -> InputState {
    reading(bytes) {
      withUnsafeTemporaryAllocation(of: UInt8.self, capacity: Self.maxRecordLength) { buffer in
        repeat {
          let count = SSL_read(ssl, buffer.baseAddress, Int32(buffer.count))
          guard count > 0 else { return stateAfterStopping() }
          receive(buffer.span.extracting(first: Int(count)))
        } while !input.isEmpty
        return .open
      }
    }
  }

  /// Returns whether it succeeded. If not, the session is of no more use.
  func encrypt(_ bytes: [UInt8]) -> Bool {
    let recordCount = bytes.count / Self.maxRecordLength + 1
    output.reserveCapacity(bytes.count + recordCount * Self.recordOverhead)
    var written = 0
    guard SSL_write_ex(ssl, bytes, bytes.count, &written) == 1 else {
      ERR_clear_error()
      return false
    }
    return true
  }

  /// Adds a `close_notify` alert to the output.
  func endOutput() {
    if SSL_shutdown(ssl) < 0 { ERR_clear_error() }
  }

  private func reading<Result>(_ bytes: Span<UInt8>, _ body: () -> Result) -> Result {
    bytes.withUnsafeBytes { bytes in
      input = bytes
      defer { input = UnsafeRawBufferPointer(start: nil, count: 0) }
      return body()
    }
  }

  /// Why OpenSSL has stopped reading. `SSL_get_error` could be misled by an error that another user
  /// of OpenSSL has left on this thread.
  private func stateAfterStopping() -> InputState {
    let hasEnded = SSL_get_shutdown(ssl) & SSL_RECEIVED_SHUTDOWN != 0
    if !hasEnded, SSL_want(ssl) == SSL_READING { return .open }
    ERR_clear_error()
    return hasEnded ? .ended : .failed
  }

  // MARK: The BIO

  /// OpenSSL only reads this table once it has been filled in.
  nonisolated(unsafe) private static let bioMethod: OpaquePointer? = {
    let method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "weir")
    BIO_meth_set_read(method) { bio, buffer, capacity in
      weir_bio_clear_retry(bio)
      let count = TLSSession.behind(bio).moveInput(
        to: UnsafeMutableRawBufferPointer(start: buffer, count: Int(capacity)))
      if count == 0 { weir_bio_set_retry_read(bio) }
      return count > 0 ? Int32(count) : -1
    }
    BIO_meth_set_write(method) { bio, bytes, count in
      TLSSession.behind(bio).output += UnsafeRawBufferPointer(start: bytes, count: Int(count))
      return count
    }
    BIO_meth_set_ctrl(method) { _, command, _, _ in command == BIO_CTRL_FLUSH ? 1 : 0 }
    return method
  }()

  private static func behind(_ bio: OpaquePointer?) -> TLSSession {
    Unmanaged.fromOpaque(BIO_get_data(bio)).takeUnretainedValue()
  }

  private func moveInput(to buffer: UnsafeMutableRawBufferPointer) -> Int {
    let count = min(buffer.count, input.count)
    buffer.copyMemory(from: UnsafeRawBufferPointer(rebasing: input[..<count]))
    input = UnsafeRawBufferPointer(rebasing: input[count...])
    return count
  }
}
