import Core
package import Transport

/// HTTP/1.1 on one transport: bytes in, exchanges out, one at a time and in order.
package final class Connection: TransportHandler {
  enum State {
    /// `isFresh` is false between requests, when silence is no fault.
    case head(HeadDecoder, isFresh: Bool)
    case serving(Exchange)
    /// The request has been answered, and the little that is left of its body is being skipped.
    case skipping(BodyDecoder)
    case streaming(ResponseStream)
    /// Sending what is left. To linger is to go on reading until the client closes, because closing
    /// with unread bytes resets the connection, and the client might never see its response.
    case closing(lingers: Bool)
    case closed
  }

  /// With this much undecoded, the transport is not read, which is what holds a producer back.
  private static let inputLimit = 64 << 10

  let transport: any Transport
  let context: ConnectionContext
  var input = InputBuffer()
  /// When the wait that the current deadline bounds began.
  var since: Instant
  var state = State.head(HeadDecoder(), isFresh: true)
  var streamsInChunks = false
  var hasInputEnded = false
  var isShuttingDown = false
  /// It gets one answer, so that the client learns why.
  let isOverLimit: Bool
  private var isAdvancing = false

  package init(on transport: any Transport, context: ConnectionContext) {
    self.transport = transport
    self.context = context
    since = context.loop.now
    isOverLimit = context.traffic.openConnections.add(1) > context.limits.connections
    context.traffic.acceptedConnections.add(1)
  }

  /// Does all that the input allows. A handler that answers at once is not re-entered.
  func advance() {
    guard !isAdvancing else { return }
    isAdvancing = true
    while true {
      do {
        guard try step() else { break }
      } catch {
        fail(error)
      }
    }
    isAdvancing = false
    if case .closed = state { return }
    transport.isReading = !hasInputEnded && (input.count < Self.inputLimit || needsInput)
  }

  func bodyWasRequested() {
    since = context.loop.now
    advance()
  }

  func enter(_ next: State) {
    state = next
    since = context.loop.now
  }

  func close() {
    let old = state
    if case .closed = old { return }
    context.traffic.openConnections.add(-1)
    state = .closed
    input = InputBuffer()
    transport.close()
    if case .serving(let exchange) = old {
      let onInterruption = exchange.onInterruption
      exchange.detach()
      onInterruption?(.abandoned)
    }
    if case .streaming(let stream) = old { stream.connectionDidClose() }
  }

  private var needsInput: Bool { if case .head = state { transport.isWritable } else { false } }

  /// Returns whether there may be another step to take.
  private func step() throws(HTTPFault) -> Bool {
    switch state {
    case .head(var decoder, let isFresh):
      if input.isEmpty, !hasInputEnded, !isShuttingDown { return false }
      // A client that pipelines requests without reading the responses has to wait.
      guard transport.isWritable else { return false }
      guard let head = try decoder.decode(&input, limit: context.limits.head) else {
        state = .head(decoder, isFresh: isFresh || !input.isEmpty)
        if hasInputEnded || (isShuttingDown && input.isEmpty) { close() }
        return false
      }
      let exchange = Exchange(head, on: self)
      state = .serving(exchange)
      context.responder.handle(exchange)
      return true
    case .serving(let exchange):
      return try serve(exchange)
    case .skipping(var body):
      while case .piece = try body.decode(&input) {}
      if !body.isAtEnd, hasInputEnded {
        enter(.closing(lingers: false))
        return true
      }
      state = body.isAtEnd ? .head(HeadDecoder(), isFresh: false) : .skipping(body)
      return body.isAtEnd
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
    case .closed:
      return false
    }
  }

  private func serve(_ exchange: Exchange) throws(HTTPFault) -> Bool {
    if isShuttingDown, exchange.interrupt(.shutdown) { return true }
    guard exchange.wantsBody else {
      return hasInputEnded && exchange.body.isAtEnd && exchange.interrupt(.halfClose)
    }
    if exchange.awaitsContinue {
      exchange.awaitsContinue = false
      if input.isEmpty, !exchange.body.isAtEnd {
        transport.write(Array("HTTP/1.1 100 Continue\r\n\r\n".utf8))
      }
    }
    do {
      try exchange.gatherBody(from: &input)
    } catch {
      exchange.deliverBody()
      guard exchange.connection != nil else { return true }
      throw error
    }
    if exchange.deliverBody() { return true }
    if hasInputEnded { throw .malformed("the connection ended in the middle of the body") }
    return false
  }
}
