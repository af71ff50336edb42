package import Core

extension Connection: TransportHandler {
  private static let lingerTime = Interval.seconds(3)

  package func transportDidReceive(_ bytes: [UInt8]) {
    switch state {
    // The time for a head runs from its first byte, and is not extended by dribbling the rest.
    case .head(_, isFresh: false), .serving, .skipping: since = context.loop.now
    default: break
    }
    input.append(bytes)
    advance()
  }

  package func transportDidReceiveEnd() {
    hasInputEnded = true
    advance()
  }

  package func transportDidSend() {
    since = context.loop.now
    guard !transport.isCongested else { return }
    if case .streaming(let stream) = state { stream.delegate?.streamDidDrain() } else { advance() }
  }

  package func transportDidFail() { close() }

  package func shutDown() {
    isShuttingDown = true
    advance()
  }

  package func checkDeadlines(at now: Instant) {
    let (waited, limits) = (now - since, context.limits)
    if transport.isCongested {
      if waited >= limits.stallTimeout { close() }
      return
    }
    switch state {
    case .head(_, isFresh: true) where waited >= limits.headTimeout:
      fail(.headTimeout)
    case .head(_, isFresh: false) where waited >= limits.idleTimeout,
      .skipping where waited >= limits.bodyTimeout,
      .closing where waited >= Self.lingerTime:
      close()
    case .serving(let exchange) where waited >= limits.bodyTimeout:
      if case .collect = exchange.bodyUse { fail(.bodyTimeout) }
    case .streaming(let stream) where waited >= context.heartbeat:
      stream.delegate?.streamIsIdle()
    default:
      break
    }
  }
}
