import Core
import Transport

/// TLS on a connection whose handshake is done. It is the handler of the socket below, and the
/// transport of the protocol above.
///
/// It buffers nothing but a record that has arrived in part. Whatever is written is encrypted at
/// once and left to the socket, so the socket's writability is also this transport's.
final class TLSTransport {
  private let session: TLSSession
  private let socket: any Transport
  /// `nil` once the transport is closed.
  private var handler: (any TransportHandler)?
  private var inputState = TLSSession.InputState.open
  private var hasOutputEnded = false

  init(_ session: TLSSession, over socket: any Transport) {
    self.session = session
    self.socket = socket
  }

  private func endOutput() {
    guard !hasOutputEnded, inputState != .failed else { return }
    hasOutputEnded = true
    session.endOutput()
    socket.write(session.takeOutput())
  }

  private func fail() {
    let handler = handler
    close()
    handler?.transportDidFail()
  }
}

extension TLSTransport: Transport {
  var isWritable: Bool { socket.isWritable }
  var peerAddress: IPAddress { socket.peerAddress }

  var isReading: Bool {
    get { socket.isReading }
    set { socket.isReading = newValue }
  }

  func write(_ bytes: [UInt8]) {
    guard !bytes.isEmpty, !hasOutputEnded, inputState != .failed else { return }
    // The handler must not be called from here, so it learns of a failure at the next check.
    if !session.encrypt(bytes) { inputState = .failed }
    socket.write(session.takeOutput())
  }

  func expectNoMoreInput() { socket.expectNoMoreInput() }

  func handOver(to handler: any TransportHandler) { self.handler = handler }

  func finishWriting() {
    endOutput()
    if socket.isWritable { socket.finishWriting() }
  }

  func close() {
    guard handler.take() != nil else { return }
    endOutput()
    socket.close()
  }
}

extension TLSTransport: TransportHandler {
  func transportDidRead(_ bytes: Span<UInt8>) {
    guard inputState == .open, let handler else { return }
    inputState = session.decrypt(bytes) { handler.transportDidRead($0) }
    socket.write(session.takeOutput())
  }

  func transportDidFinishReading() {
    handler?.transportDidFinishReading()
    switch inputState {
    case .open: break
    case .ended: handler?.transportDidReceiveEnd()
    case .failed: fail()
    }
  }

  /// Many clients close without TLS's alert. That is safe, since HTTP has its own framing.
  func transportDidReceiveEnd() { handler?.transportDidReceiveEnd() }
  func transportDidSend() { handler?.transportDidSend() }
  func transportDidFail() { fail() }

  func checkDeadlines(at now: Instant) {
    if inputState == .failed { fail() } else { handler?.checkDeadlines(at: now) }
  }

  func shutDown() { handler?.shutDown() }
  func refuseUnanswered() { handler?.refuseUnanswered() }
}
