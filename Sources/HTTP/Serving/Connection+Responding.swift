import Core

extension Connection {
  /// After an early response, a body with more than this still to come ends the connection.
  private static let maxBodyToSkip = 64 << 10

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
    enter(staysOpen ? .skipping(exchange.body) : .closing(lingers: true))
    advance()
  }

  func beginStream(_ response: Response, to exchange: Exchange) -> ResponseStream? {
    let isChunked = !exchange.head.isHTTP10
    var wire: [UInt8] = []
    response.writeHead(to: &wire)
    exchange.headers.write(to: &wire)
    if isChunked { wire.append(ascii: "Transfer-Encoding: chunked\r\n") }
    wire.append(ascii: "Connection: close\r\n\r\n")
    exchange.detach()
    guard exchange.head.method != .head else {
      transport.write(wire)
      enter(.closing(lingers: true))
      advance()
      return nil
    }
    let stream = ResponseStream(on: self, head: wire, isChunked: isChunked)
    enter(.streaming(stream))
    return stream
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
    var wire: [UInt8] = []
    if response.status.rawValue >= 400 { context.traffic.errors[response.status]?.add(1) }
    wire.reserveCapacity(160 + response.body.count)
    response.writeHead(to: &wire)
    exchange?.headers.write(to: &wire)
    wire.appendBackwards { lines in
      lines.prepend(ascii: "\r\n")
      if !staysOpen {
        lines.prepend(ascii: "Connection: close\r\n")
      } else if exchange?.head.isHTTP10 == true {
        lines.prepend(ascii: "Connection: keep-alive\r\n")
      }
      guard response.status != .noContent else { return }
      lines.prepend(ascii: "\r\n")
      lines.prepend(number: UInt64(response.body.count))
      lines.prepend(ascii: "Content-Length: ")
    }
    if exchange?.head.method != .head { wire += response.body }
    transport.write(wire)
  }
}
