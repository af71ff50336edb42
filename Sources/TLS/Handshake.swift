import Core
import Transport

/// Handles a connection until its TLS handshake is done, and then hands it to a `TLSTransport`.
///
/// It belongs to the connection's loop, but runs each step on the acceptor's background loop.
/// Meanwhile the socket is neither read nor timed out, so it stays open. The limit on file
/// descriptors therefore bounds the background loop's queue.
final class Handshake: TransportHandler {
  private enum State {
    case awaitingFirstByte
    case awaitingInput(TLSSession)
    case computing(TLSSession)
    case over
  }

  /// The type of the record that every handshake begins with.
  private static let handshakeRecord: UInt8 = 0x16

  private let socket: any Transport
  private let acceptor: TLSAcceptor
  private let deadline: Instant
  private var state = State.awaitingFirstByte
  private var input: [UInt8] = []

  init(on socket: any Transport, acceptor: TLSAcceptor) {
    self.socket = socket
    self.acceptor = acceptor
    deadline = acceptor.loop.now + acceptor.timeout
  }

  // MARK: TransportHandler

  func transportDidRead(_ bytes: Span<UInt8>) { input.append(span: bytes) }

  func transportDidFinishReading() {
    switch state {
    case .awaitingFirstByte where input.first != Self.handshakeRecord:
      handOver(to: acceptor.makePlainHandler(socket), with: input)
    case .awaitingFirstByte:
      guard let session = TLSSession(presenting: acceptor.certificate.credentials) else {
        return close()
      }
      compute(session)
    case .awaitingInput(let session):
      compute(session)
    case .computing, .over:
      break
    }
  }

  func transportDidReceiveEnd() { close() }
  func transportDidSend() {}
  func transportDidFail() { close() }

  func checkDeadlines(at now: Instant) {
    if case .computing = state { return }
    if now >= deadline { close() }
  }

  func shutDown() { close() }
  func refuseUnanswered() {}

  // MARK: Steps

  private func compute(_ session: TLSSession) {
    state = .computing(session)
    socket.isReading = false
    let home = LoopBound(self, on: acceptor.loop)
    LoopBound(session, behind: acceptor.handshakes).send { [input] session in
      let progress = session.continueHandshake(with: input.span)
      home.send { $0.didCompute(progress) }
    }
    input = []
  }

  private func didCompute(_ progress: TLSSession.HandshakeProgress) {
    guard case .computing(let session) = state else { return }
    socket.write(session.takeOutput())
    socket.isReading = true
    switch progress {
    case .needsInput:
      state = .awaitingInput(session)
      checkDeadlines(at: acceptor.loop.now)
    case .finished(let unread):
      let transport = TLSTransport(session, over: socket)
      transport.handOver(to: acceptor.makeHandler(transport, session.chosenProtocol))
      handOver(to: transport, with: unread)
    case .failed:
      close()
    }
  }

  private func handOver(to handler: any TransportHandler, with unread: [UInt8]) {
    state = .over
    socket.handOver(to: handler)
    handler.transportDidRead(unread.span)
    handler.transportDidFinishReading()
  }

  private func close() {
    switch state {
    case .awaitingInput, .computing: acceptor.failures.add(1)
    case .awaitingFirstByte, .over: break
    }
    state = .over
    socket.close()
  }
}
