import Core
import Transport

extension Connection {
  /// After an early response, a body with more than this still to come ends the connection.
  private static let maxBodyToSkip = 64 << 10
  /// Room for `Content-Length`, `Connection` and the blank line.
  private static let maxFramingLength = 80

  func respond(_ response: Response, to exchange: Exchange, mustClose: Bool = false) {
    let isSkippable =
      if case .length(let length) = exchange.head.framing {
        length <= Self.maxBodyToSkip && !exchange.awaitsContinue
      } else {
        false
      }
    let staysOpen =
      exchange.head.keepsAlive && !mustClose && !isShuttingDown && !isOverLimit
      && (exchange.body.isAtEnd || isSkippable)
    exchange.detach()
    send(response, in: exchange, staysOpen: staysOpen)
    let next: State =
      exchange.body.isAtEnd ? .head(HeadDecoder(), isFresh: false) : .skipping(exchange.body)
    enter(staysOpen ? next : .closing(lingers: true))
    advance()
  }

  func beginStream(_ response: Response, to exchange: Exchange) -> ResponseStream? {
    let isChunked = !exchange.head.isHTTP10
    var wire: [UInt8] = []
    let common = context.commonHeaders
    wire.append(atMost: response.headLength(with: common, exchange.headers)) {
      response.writeHead(with: common, exchange.headers, to: &$0)
    }
    if isChunked { wire.append(ascii: "Transfer-Encoding: chunked\r\n") }
    wire.append(ascii: "Connection: close\r\n\r\n")
    exchange.detach()
    guard exchange.head.method != .head else {
      transport.write(wire)
      enter(.closing(lingers: true))
      advance()
      return nil
    }
    streamsInChunks = isChunked
    transport.expectNoMoreInput()
    let stream = ResponseStream(on: self, head: wire)
    enter(.streaming(stream))
    return stream
  }

  /// Sends part of a streamed body.
  @inline(never)
  func stream(_ bytes: [UInt8]) {
    if transport.isWritable { since = context.loop.now }
    transport.write(bytes)
  }

  /// Answers a request that cannot be read. Nothing after it can be trusted, so that is the end.
  func fail(_ fault: HTTPFault) {
    let response = context.responder.response(to: fault)
    if case .serving(let exchange) = state {
      let onInterruption = exchange.onInterruption
      respond(response, to: exchange, mustClose: true)
      onInterruption?(.abandoned)
    } else {
      send(response, in: nil, staysOpen: false)
      enter(.closing(lingers: true))
      advance()
    }
  }

  private func send(_ response: Response, in exchange: Exchange?, staysOpen: Bool) {
    if response.status.rawValue >= 400 { context.traffic.errors[response.status]?.add(1) }
    let common = context.commonHeaders
    let length =
      response.headLength(with: common, exchange?.headers) + Self.maxFramingLength
      + response.body.count
    context.withScratch { wire in
      wire.append(atMost: length) { wire in
        response.writeHead(with: common, exchange?.headers, to: &wire)
        if response.status != .noContent {
          wire.write(ascii: "Content-Length: ")
          wire.write(number: UInt64(response.body.count))
          wire.write(ascii: "\r\n")
        }
        if !staysOpen {
          wire.write(ascii: "Connection: close\r\n")
        } else if exchange?.head.isHTTP10 == true {
          wire.write(ascii: "Connection: keep-alive\r\n")
        }
        wire.write(ascii: "\r\n")
        if exchange?.head.method != .head { wire.write(response.body.span) }
      }
      transport.write(wire)
    }
  }
}
