import CNghttp2
import Core
import HTTP

/// One request and its response on an `HTTP2Connection`. It has an `HTTP2Exchange` until it is
/// answered, and is itself the response's `ResponseStream`.
///
/// It behaves as a socket does. It is writable until the connection has tried to send what was
/// written and some is left, because a window is shut or the transport is full.
final class HTTP2Stream: ResponseStream {
  private enum State: Equatable {
    case unanswered
    /// A large response is being written in parts.
    case replying
    /// A response is being written as it happens.
    case streaming
    /// The response ends once its last bytes are sent.
    case finishing
    /// The stream is reset once its last bytes are sent.
    case aborting
    /// The last bytes are sent, and the stream is reset once the client has answered a ping.
    case awaitingPing(isResponseWhole: Bool)
    /// Nothing more is sent, apart from a reset that nghttp2 already has.
    case over
  }

  /// This much is sent at once. Less waits for the connection's turn, with the other streams' output.
  private static let sendThreshold = 16 << 10
  /// An upload starts with the protocol's 64 KiB, and gets this once it has used some of that.
  private static let uploadWindow = 256 << 10
  private static let pingTimeout = Interval.milliseconds(500)

  var delegate: (any ResponseStreamDelegate)?
  /// `nil` once nghttp2 has closed the stream.
  private(set) var connection: HTTP2Connection?
  private var exchange: HTTP2Exchange?
  private var output = StreamOutput()
  /// When the response last made progress. Heartbeats and the stall timeout count from here.
  private var lastProgress = Instant(nanoseconds: 0)
  private let id: Int32
  /// Its place among the streams of the connection's `FrameHandler`, which alone sets it.
  var index: Int32 = 0
  /// Whether that handler has listed it to be advanced.
  var hasChanged = false
  private var state = State.unanswered
  private var hasRequestEnded = false
  private var hasUploadWindow = false
  private var isHeadSent = false
  /// Whether nghttp2 has found no more of the body, and will not ask again until it is told to.
  private var isBodyDeferred = false
  private var hasBecomeWritable = false

  init(id: Int32, request: AssembledHead, on connection: HTTP2Connection) {
    self.id = id
    self.connection = connection
    exchange = HTTP2Exchange(request, on: self, context: connection.context.common)
  }

  // MARK: ResponseStream

  var isWritable: Bool { isOpenForWriting && !isBlocked }

  func write(_ payload: Payload) {
    guard isOpenForWriting, let connection, payload.count > 0 else { return }
    enqueue(payload.bytes, on: connection)
    resumeBody(on: connection)
    if output.count >= Self.sendThreshold, !isBlocked { connection.send() }
  }

  /// The connection's turn to send has been scheduled by the write.
  func flush() {}

  func finish() {
    guard isOpenForWriting, let connection else { return }
    state = .finishing
    delegate = nil
    lastProgress = connection.context.loop.now
    resumeBody(on: connection)
  }

  func abort() {
    guard isOpenForWriting else { return }
    state = .aborting
    delegate = nil
    resetIfAborted()
  }

  func reset() {
    sendReset(NGHTTP2_CANCEL)
    delegate.take()?.streamWasInterrupted()
  }

  // MARK: For the exchange

  /// Sends the head, which is in the context's `headEncoder`, and then the whole body.
  func respond(body: [UInt8]) {
    guard let connection = answer(hasBody: !body.isEmpty, entering: .finishing) else { return }
    enqueue(body, on: connection)
  }

  /// Sends the head, and leaves the body to be written.
  func beginBody(isEventStream: Bool) {
    let connection = answer(hasBody: true, entering: isEventStream ? .streaming : .replying)
    if connection?.isShuttingDown == true { connection?.session.handler.noteChange(in: self) }
  }

  func sendContinue() {
    guard let connection else { return }
    connection.context.headEncoder.begin(status: 100)
    connection.session.sendInterimResponse(&connection.context.headEncoder, on: id)
    connection.scheduleSend()
  }

  /// Lets the client send as many more bytes as the handler has used.
  func giveBackWindow(_ count: Int) {
    guard count > 0, !hasRequestEnded, let connection else { return }
    if !hasUploadWindow { connection.session.setWindow(of: id, to: Self.uploadWindow) }
    hasUploadWindow = true
    connection.session.giveBackWindow(count, of: id)
    connection.scheduleSend()
  }

  // MARK: For the connection

  var isEventStream: Bool { state == .streaming }
  /// Whether there is a handler or a writer, who would have to be told if the stream closed.
  var isInUse: Bool { exchange != nil || delegate != nil }
  var bufferedBytes: Int { output.count + (exchange?.bufferedBytes ?? 0) }

  /// Tells the handler or the writer what has happened to the stream.
  func advance() {
    hasChanged = false
    exchange?.advance()
    guard let connection else {
      exchange.take()?.abandon()
      delegate.take()?.streamWasInterrupted()
      return
    }
    if connection.isShuttingDown, isEventStream {
      delegate.take()?.streamWasInterrupted()
      abort()
    }
    guard hasBecomeWritable else { return }
    hasBecomeWritable = false
    delegate?.streamDidBecomeWritable()
  }

  func checkDeadlines(at now: Instant) {
    guard let context = connection?.context.common else { return }
    let waited = now - lastProgress
    switch state {
    case .unanswered:
      exchange?.checkDeadline(at: now)
    case .streaming where output.isEmpty:
      if waited >= context.heartbeat { delegate?.streamIsIdle() }
    case .awaitingPing:
      if waited >= Self.pingTimeout { stopAwaitingPing() }
    case .replying where output.isEmpty, .over:
      break
    case .replying, .streaming, .finishing, .aborting:
      if waited >= context.limits.stallTimeout { reset() }
    }
  }

  func refuseIfUnanswered() { exchange?.refuse(.shuttingDown) }

  // MARK: For the frame handler, within a call of nghttp2

  /// What arrives after the answer is dropped, and earns the client no more window.
  func didReceive(_ bytes: Span<UInt8>) {
    guard let exchange, !bytes.isEmpty else { return }
    exchange.didReceive(bytes)
    connection?.session.handler.noteChange(in: self)
  }

  func didReceiveEnd() {
    hasRequestEnded = true
    exchange?.didReceiveEnd()
    connection?.session.handler.noteChange(in: self)
  }

  /// What the next frame carries, or `nil` if there is nothing to send yet.
  func nextPart(upTo room: Int) -> (length: Int, isLast: Bool)? {
    let isFinishing = state == .finishing
    guard !output.isEmpty || isFinishing else {
      isBodyDeferred = true
      return nil
    }
    return (min(room, output.count), isFinishing && output.count <= room)
  }

  func takePart(ofLength length: Int, into send: (Span<UInt8>) -> Void) {
    let wasBlocked = isBlocked
    output.take(length, into: send)
    guard wasBlocked, let connection else { return }
    lastProgress = connection.context.loop.now
    guard output.isEmpty else { return }
    hasBecomeWritable = true
    connection.session.handler.noteChange(in: self)
  }

  func didSendFrame(isLast: Bool) {
    // An interim response is not the head.
    guard state != .unanswered else { return }
    isHeadSent = true
    // This tells the client to stop sending a body that nobody reads (RFC 9113, section 8.1).
    if isLast, !hasRequestEnded { resetAfterPing(isResponseWhole: true) }
    resetIfAborted()
  }

  /// The client has answered the ping, or has had time to.
  func stopAwaitingPing() {
    guard case .awaitingPing(let isResponseWhole) = state else { return }
    sendReset(isResponseWhole ? NGHTTP2_NO_ERROR : NGHTTP2_INTERNAL_ERROR)
  }

  func didClose() {
    state = .over
    output = StreamOutput()
    connection = nil
  }

  // MARK: Sending

  private var isOpenForWriting: Bool { state == .streaming || state == .replying }
  private var isBlocked: Bool { !output.isEmpty && output.firstAttempt != connection?.sendAttempt }

  private func answer(hasBody: Bool, entering next: State) -> HTTP2Connection? {
    exchange = nil
    guard state == .unanswered, let connection else { return nil }
    state = next
    lastProgress = connection.context.loop.now
    // A connection that only subscribes would keep indexed fields without ever using them again.
    connection.session.respond(
      &connection.context.headEncoder, on: id, hasBody: hasBody, isIndexed: next != .streaming)
    connection.scheduleSend()
    return connection
  }

  private func enqueue(_ bytes: [UInt8], on connection: HTTP2Connection) {
    if output.isEmpty, isOpenForWriting { lastProgress = connection.context.loop.now }
    output.append(bytes, before: connection.sendAttempt)
  }

  private func resumeBody(on connection: HTTP2Connection) {
    if isBodyDeferred { connection.session.resumeBody(of: id) }
    isBodyDeferred = false
    connection.scheduleSend()
  }

  /// A reset overtakes whatever nghttp2 has yet to send, so it has to wait for that.
  private func resetIfAborted() {
    guard state == .aborting, isHeadSent, output.isEmpty, let connection else { return }
    // An event stream's client resumes where it was, so a shutdown need not wait for it.
    guard !connection.isShuttingDown else { return sendReset(NGHTTP2_INTERNAL_ERROR) }
    resetAfterPing(isResponseWhole: false)
  }

  /// Clients such as curl drop the bytes that they read together with a reset. Once a client has
  /// answered a ping, it has read all that came before.
  private func resetAfterPing(isResponseWhole: Bool) {
    guard let connection else { return }
    state = .awaitingPing(isResponseWhole: isResponseWhole)
    lastProgress = connection.context.loop.now
    connection.session.ping(about: id)
    connection.scheduleSend()
  }

  private func sendReset(_ error: nghttp2_error_code) {
    guard state != .over, let connection else { return }
    state = .over
    output = StreamOutput()
    connection.session.reset(id, because: error)
    connection.scheduleSend()
  }
}
