package import Core
package import HTTP
package import Transport

/// Speaks HTTP/1.1 and HTTP/1.0 on one transport. It turns bytes into exchanges for the context's
/// responder, and their responses into bytes.
///
/// A connection belongs to its context's loop, and its transport keeps it alive. It serves one
/// exchange at a time, so responses go out in the order of their requests.
///
/// Every event records what has happened and then calls `advance`, which takes all the steps that
/// have become possible. `advance` is never re-entered, so a handler may answer from within `handle`.
package final class HTTP1Connection: TransportHandler {
  private enum State {
    /// Waiting for a request's head. `isIdle` is true between requests, until the next one begins.
    case readingHead(HeadDecoder, isIdle: Bool)
    /// The responder has the exchange, and has not answered it.
    case serving(HTTP1Exchange)
    /// The request has been answered, and the short remainder of its body is being discarded. This
    /// is rare, and boxing it makes every connection smaller.
    indirect case skippingBody(BodyDecoder)
    /// A large response is being sent in parts. Further requests wait in the input.
    case replying(HTTP1ResponseStream, keepsAlive: Bool)
    /// A streamed response is being sent. No request follows it.
    case streaming(HTTP1ResponseStream)
    /// The last bytes are being sent. A connection that lingers then reads until the client closes,
    /// because closing with unread input causes a reset, and the client might lose its response.
    case closing(lingers: Bool)
    case closed
  }

  /// With more input than this undecoded, the transport is not read. That is what slows a producer
  /// down. A full read is exactly this much, so a busy upload commits two reads at a time.
  private static let maxBufferedInput = 64 << 10
  /// A scratch buffer that has grown beyond this is freed after use.
  private static let maxScratchCapacity = 4 << 10
  private static let lingerTimeout = Interval.seconds(3)

  private let transport: any Transport
  private let context: ConnectionContext
  private var input = InputBuffer()
  /// When the connection last made progress. Every timeout counts from here.
  private var lastProgress: Instant
  private var state = State.readingHead(HeadDecoder(isFirstHead: true), isIdle: false)
  private var hasInputEnded = false
  private var isAdvancing = false
  /// Set by an exchange whose body is paused and is not to be read ahead.
  var isInputSuspended = false
  private(set) var isShuttingDown = false
  /// This is kept here rather than in the stream, where it would cost each subscriber 16 bytes.
  private(set) var isStreamChunked = false
  /// A connection over the server's limit is given one response, so that the client learns why.
  let isOverLimit: Bool

  package init(on transport: any Transport, context: ConnectionContext) {
    self.transport = transport
    self.context = context
    lastProgress = context.loop.now
    isOverLimit = !context.admitConnection()
  }

  // MARK: TransportHandler

  package func transportDidRead(_ bytes: Span<UInt8>) {
    switch state {
    case .readingHead(_, isIdle: true), .serving, .skippingBody:
      lastProgress = context.loop.now
    case .readingHead(_, isIdle: false), .replying, .streaming, .closing:
      // These timeouts are not extended by input, or a client could dribble bytes for ever.
      break
    case .closed:
      return
    }
    input.append(bytes)
  }

  package func transportDidFinishReading() { advance() }

  package func transportDidReceiveEnd() {
    hasInputEnded = true
    advance()
  }

  package func transportDidSend() {
    lastProgress = context.loop.now
    guard transport.isWritable else { return }
    switch state {
    case .replying(let stream, _), .streaming(let stream):
      stream.delegate?.streamDidBecomeWritable()
    default: advance()
    }
  }

  package func transportDidFail() { close() }

  package func checkDeadlines(at now: Instant) {
    let waited = now - lastProgress
    let limits = context.limits
    guard transport.isWritable else {
      if waited >= limits.stallTimeout { close() }
      return
    }
    switch state {
    case .readingHead(_, isIdle: false) where waited >= limits.headTimeout:
      refuse(.headTimeout)
    case .readingHead(_, isIdle: true) where waited >= limits.idleTimeout,
      .skippingBody where waited >= limits.bodyTimeout,
      .closing where waited >= Self.lingerTimeout:
      close()
    case .serving(let exchange) where waited >= limits.bodyTimeout && exchange.isCollectingBody:
      refuse(.bodyTimeout)
    case .streaming(let stream) where waited >= context.heartbeat:
      stream.delegate?.streamIsIdle()
    default:
      break
    }
  }

  package func shutDown() {
    isShuttingDown = true
    advance()
  }

  package func refuseUnanswered() {
    if case .serving = state { refuse(.shuttingDown) }
  }

  // MARK: For the exchange

  var peerAddress: IPAddress { transport.peerAddress }

  /// Removes this many bytes from the input, if it has that many.
  func takeInput(exactly count: Int) -> ArraySlice<UInt8>? {
    input.count >= count ? input.take(upTo: count) : nil
  }

  func bodyWasRequested() {
    lastProgress = context.loop.now
    advance()
  }

  func respond(_ response: Response, to exchange: HTTP1Exchange, mustClose: Bool = false) {
    let keepsAlive = exchange.allowsKeepAlive && !mustClose && !isShuttingDown && !isOverLimit
    exchange.detach()
    let encoder = exchange.responseEncoder(commonHeaders: context.commonHeaders)
    send(response, with: encoder, keepingAlive: keepsAlive)
    if !keepsAlive {
      enter(.closing(lingers: true))
    } else if exchange.bodyDecoder.isAtEnd {
      enter(.readingHead(HeadDecoder(), isIdle: true))
    } else {
      enter(.skippingBody(exchange.bodyDecoder))
    }
    advance()
  }

  func beginReply(_ response: Response, length: Int?, to exchange: HTTP1Exchange)
    -> HTTP1ResponseStream?
  {
    let encoder = exchange.responseEncoder(commonHeaders: context.commonHeaders)
    isStreamChunked = encoder.usesChunks(forLength: length)
    let keepsAlive =
      exchange.allowsKeepAlive && exchange.bodyDecoder.isAtEnd && !isShuttingDown && !isOverLimit
      && (length != nil || isStreamChunked)
    let head = encoder.encodeHead(response, length: length, keepingAlive: keepsAlive)
    exchange.detach()
    let stream = HTTP1ResponseStream(on: self, head: head)
    enter(.replying(stream, keepsAlive: keepsAlive))
    guard encoder.omitsBody else { return stream }
    isStreamChunked = false
    stream.finish()
    return nil
  }

  func beginStream(_ response: Response, to exchange: HTTP1Exchange) -> HTTP1ResponseStream? {
    let encoder = exchange.responseEncoder(commonHeaders: context.commonHeaders)
    let head = encoder.encodeHead(response, length: nil, keepingAlive: false)
    exchange.detach()
    guard !encoder.omitsBody else {
      transport.write(head)
      enter(.closing(lingers: true))
      advance()
      return nil
    }
    isStreamChunked = encoder.usesChunks(forLength: nil)
    transport.expectNoMoreInput()
    let stream = HTTP1ResponseStream(on: self, head: head)
    enter(.streaming(stream))
    return stream
  }

  /// Refuses the current request and closes, since the input after it cannot be trusted.
  package func refuse(_ error: HTTPError) {
    let response = context.responder.response(to: error)
    if case .serving(let exchange) = state {
      let onInterruption = exchange.onInterruption
      respond(response, to: exchange, mustClose: true)
      onInterruption?(.abandoned)
    } else {
      let encoder = ResponseEncoder(commonHeaders: context.commonHeaders)
      send(response, with: encoder, keepingAlive: false)
      enter(.closing(lingers: true))
      advance()
    }
  }

  // MARK: For the response stream

  var isWritable: Bool { transport.isWritable }

  @inline(never)
  func writeStreamed(_ bytes: [UInt8]) {
    // A write to a stalled transport is no progress, or heartbeats would hide the stall.
    if transport.isWritable { lastProgress = context.loop.now }
    transport.write(bytes)
  }

  func streamDidEnd(isComplete: Bool) {
    switch state {
    case .replying(_, keepsAlive: true) where isComplete:
      enter(.readingHead(HeadDecoder(), isIdle: true))
    case .replying:
      enter(.closing(lingers: true))
    default:
      enter(.closing(lingers: false))
    }
    advance()
  }

  // MARK: The state machine

  /// Takes every step that is possible now, and then decides whether to go on reading.
  func advance() {
    guard !isAdvancing else { return }
    isAdvancing = true
    while true {
      do {
        guard try step() else { break }
      } catch {
        refuse(error)
      }
    }
    isAdvancing = false
    if case .closed = state { return }
    transport.isReading = !hasInputEnded && wantsInput
  }

  private var wantsInput: Bool {
    !isInputSuspended && (input.count <= Self.maxBufferedInput || needsMoreHead)
  }

  /// The limit on a head may be higher than `maxBufferedInput`, and then it takes precedence.
  private var needsMoreHead: Bool {
    if case .readingHead = state { transport.isWritable } else { false }
  }

  /// Takes one step. This and the methods that it calls return whether another may be possible.
  private func step() throws(HTTPError) -> Bool {
    switch state {
    case .readingHead(let decoder, let isIdle):
      return try readHead(with: decoder, isIdle: isIdle)
    case .serving(let exchange):
      return try serve(exchange)
    case .skippingBody(let decoder):
      return try skipBody(with: decoder)
    case .streaming(let stream):
      input = InputBuffer()
      if hasInputEnded || isShuttingDown { stream.interrupt() }
      if case .streaming = state { return false }
      return true
    case .closing(let lingers):
      input = InputBuffer()
      guard transport.isWritable else { return false }
      if lingers, !hasInputEnded { transport.finishWriting() } else { close() }
      return false
    case .replying, .closed:
      return false
    }
  }

  private func readHead(with decoder: HeadDecoder, isIdle: Bool) throws(HTTPError) -> Bool {
    if input.isEmpty, !hasInputEnded, !isShuttingDown { return false }
    // A client that pipelines requests without reading the responses has to wait.
    guard transport.isWritable else { return false }
    if decoder.findsHTTP2Preface(in: input), let makeHandler = context.makeHTTP2Handler {
      handOver(to: makeHandler(transport, isOverLimit))
      return false
    }
    var decoder = decoder
    guard let request = try decoder.decode(&input, limit: context.limits.head) else {
      state = .readingHead(decoder, isIdle: isIdle && input.isEmpty)
      if hasInputEnded || (isShuttingDown && input.isEmpty) { close() }
      return false
    }
    let exchange = HTTP1Exchange(request, on: self)
    state = .serving(exchange)
    context.responder.handle(exchange)
    return true
  }

  /// Leaves the transport and the input to another protocol.
  @inline(never)
  private func handOver(to handler: any TransportHandler) {
    state = .closed
    transport.handOver(to: handler)
    let bytes = input.bytes
    handler.transportDidRead(bytes.span)
    handler.transportDidFinishReading()
    if isShuttingDown { handler.shutDown() }
  }

  private func serve(_ exchange: HTTP1Exchange) throws(HTTPError) -> Bool {
    if isShuttingDown, exchange.interrupt(.shutdown) { return true }
    guard exchange.wantsBody else {
      return hasInputEnded && exchange.bodyDecoder.isAtEnd && exchange.interrupt(.halfClose)
    }
    if exchange.takeContinueExpectation(), input.isEmpty, !exchange.bodyDecoder.isAtEnd {
      transport.write(Array("HTTP/1.1 100 Continue\r\n\r\n".utf8))
    }
    do {
      try exchange.decodeBody(from: &input)
    } catch {
      // A streaming handler is still given what came before the error, and may answer because of it.
      exchange.deliverBody()
      if exchange.isDetached { return true }
      throw error
    }
    if exchange.deliverBody() { return true }
    if hasInputEnded { throw .malformed("the connection ended in the middle of the body") }
    return false
  }

  private func skipBody(with decoder: BodyDecoder) throws(HTTPError) -> Bool {
    var decoder = decoder
    while case .piece = try decoder.decode(&input) {}
    if decoder.isAtEnd {
      state = .readingHead(HeadDecoder(), isIdle: true)
      return true
    }
    if hasInputEnded {
      enter(.closing(lingers: false))
      return true
    }
    state = .skippingBody(decoder)
    return false
  }

  /// Changes the state, and starts its timeout.
  private func enter(_ next: State) {
    state = next
    lastProgress = context.loop.now
  }

  private func send(_ response: Response, with encoder: ResponseEncoder, keepingAlive: Bool) {
    context.traffic.didRespond(with: response.status)
    encoder.encode(response, keepingAlive: keepingAlive, into: &context.scratchBuffer)
    transport.write(context.scratchBuffer)
    let isWorthKeeping = context.scratchBuffer.capacity <= Self.maxScratchCapacity
    context.scratchBuffer.removeAll(keepingCapacity: isWorthKeeping)
  }

  func close() {
    let previous = state
    if case .closed = previous { return }
    context.traffic.connectionDidClose()
    state = .closed
    input = InputBuffer()
    transport.close()
    switch previous {
    case .serving(let exchange):
      let onInterruption = exchange.onInterruption
      exchange.detach()
      onInterruption?(.abandoned)
    case .replying(let stream, _), .streaming(let stream):
      stream.connectionDidClose()
    default:
      break
    }
  }
}
