package import Core
import Transport

/// What the owner of the transport tells a connection.
extension Connection {
  private static let lingerTime = Interval.seconds(3)

  /// Keeps the bytes for `transportDidFinishReading`.
  package func transportDidRead(_ bytes: Span<UInt8>) {
    switch state {
    // The time for a head runs from its first byte, and is not extended by dribbling the rest.
    case .head(_, isFresh: false), .serving, .skipping: since = context.loop.now
    case .closed: return
    default: break
    }
    input.append(bytes)
  }

  package func transportDidFinishReading() { advance() }

  /// The client has sent all that it will. It may still be reading.
  package func transportDidReceiveEnd() {
    hasInputEnded = true
    advance()
  }

  /// A congested transport has sent some of what it kept, or all.
  package func transportDidSend() {
    since = context.loop.now
    guard transport.isWritable else { return }
    if case .streaming(let stream) = state { stream.delegate?.streamDidDrain() } else { advance() }
  }

  /// The transport has failed, and is closed.
  package func transportDidFail() { close() }

  package func shutDown() {
    isShuttingDown = true
    advance()
  }

  /// Refuses the request that is still being received or handled, since the server is about to exit.
  package func refuseUnanswered() {
    if case .serving = state { fail(.shuttingDown) }
  }

  /// Called regularly, so that a connection needs no timer of its own.
  package func checkDeadlines(at now: Instant) {
    let (waited, limits) = (now - since, context.limits)
    if !transport.isWritable {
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
