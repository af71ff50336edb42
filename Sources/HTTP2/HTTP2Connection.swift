import CNghttp2
package import Core
import HTTP
package import Transport

/// Speaks HTTP/2 on one transport. Each request is an `HTTP2Stream`, whose exchange goes to the
/// context's responder.
///
/// A connection belongs to its context's loop, and its transport keeps it alive. It sends as a job
/// of that loop, so what its streams have written in one pass goes out in one write.
package final class HTTP2Connection: TransportHandler, Job {
  private enum State {
    case open
    /// The last bytes are being sent. A connection that lingers then reads until the client closes,
    /// because closing with unread input causes a reset, and the client might lose a response.
    case closing(since: Instant)
    /// nghttp2 has given up, and the connection closes at the next opportunity.
    case failed
    case closed
  }

  /// With more frames than this waiting for a client that does not read, its input has to wait too.
  private static let maxQueuedFrames = 4096
  /// What a connection may buffer without being counted, which is enough for any one stream.
  private static let uncountedBytes = 512 << 10
  private static let lingerTimeout = Interval.seconds(3)

  package var isScheduled = false
  let context: HTTP2Context
  /// A connection over the server's limit is given its first responses, so that the client learns why.
  let isOverLimit: Bool
  private(set) var isShuttingDown = false
  /// Counts the attempts to send. Output that has outlasted one is waiting for the client.
  private(set) var sendAttempt: UInt32 = 0
  let session: Session

  private let transport: any Transport
  private var state = State.open
  private var hasGoneAway = false
  private var lingers = false
  /// When the transport last took output.
  private var lastSend: Instant
  /// When the connection last had a stream.
  private var lastUse: Instant
  /// Exists once the streams have buffered enough to be counted.
  private var memory: MemoryHolding?

  /// The caller has counted the connection as open, and has found whether it is over the limit.
  package init(on transport: any Transport, context: HTTP2Context, isOverLimit: Bool) {
    self.transport = transport
    self.context = context
    self.isOverLimit = isOverLimit
    lastSend = context.loop.now
    lastUse = lastSend
    session = Session(
      handler: FrameHandler(context: context), maxStreams: context.maxStreams,
      headLimit: context.limits.head)
    session.handler.connection = self
    context.common.traffic.http2Connections.add(1)
  }

  var peerAddress: IPAddress { transport.peerAddress }

  // MARK: TransportHandler

  package func transportDidRead(_ bytes: Span<UInt8>) {
    guard case .open = state else { return }
    session.handler.floodGuard.leak(until: context.loop.now)
    do {
      try session.receive(bytes)
    } catch {
      if error == .flood { context.common.traffic.http2Floods.add(1) }
      state = .failed
    }
  }

  package func transportDidFinishReading() {
    if case .open = state, session.handler.floodGuard.isFlooded {
      context.common.traffic.http2Floods.add(1)
      return terminate(because: NGHTTP2_ENHANCE_YOUR_CALM)
    }
    if case .failed = state { return close() }
    advanceStreams()
    scheduleSend()
  }

  /// HTTP/2 has no use for a connection that is half closed, since the client could open no window.
  package func transportDidReceiveEnd() { close() }

  package func transportDidSend() {
    lastSend = context.loop.now
    if transport.isWritable { scheduleSend() }
  }

  package func transportDidFail() { close() }

  package func checkDeadlines(at now: Instant) {
    let limits = context.limits
    if !transport.isWritable, now - lastSend >= limits.stallTimeout { return close() }
    if case .closing(let start) = state, transport.isWritable,
      now - max(start, lastSend) >= Self.lingerTimeout
    {
      return close()
    }
    guard case .open = state else { return }
    if let start = session.handler.headStart, now - start >= limits.headTimeout {
      return terminate(because: NGHTTP2_PROTOCOL_ERROR)
    }
    let streams = session.handler.streams
    if !streams.isEmpty { lastUse = now }
    if now - lastUse >= limits.idleTimeout { goAway() }
    for stream in streams { stream.checkDeadlines(at: now) }
    count(bufferedBytes: streams.reduce(0) { $0 + $1.bufferedBytes })
  }

  package func shutDown() {
    guard case .open = state else { return }
    isShuttingDown = true
    goAway()
    for stream in session.handler.streams { session.handler.noteChange(in: stream) }
  }

  package func refuseUnanswered() {
    guard case .open = state else { return }
    for stream in session.handler.streams { stream.refuseIfUnanswered() }
    send()
  }

  // MARK: Job

  package func run() {
    advanceStreams()
    send()
    if case .open = state, session.isOver {
      state = .closing(since: context.loop.now)
      // After a protocol error there may still be some.
      closeStreams()
    }
    switch state {
    case .closing:
      transport.isReading = true
      guard transport.isWritable else { return }
      if lingers { transport.finishWriting() } else { close() }
    case .open:
      transport.isReading = session.queuedFrames <= Self.maxQueuedFrames
    case .failed:
      close()
    case .closed:
      break
    }
  }

  // MARK: For the streams

  func scheduleSend() { context.loop.schedule(self) }

  /// Sends all that the windows and the transport allow. It never calls the application.
  func send() {
    defer { sendAttempt &+= 1 }
    guard case .open = state else { return }
    var mayHaveMore = true
    while mayHaveMore, transport.isWritable {
      do {
        try session.produceOutput()
      } catch {
        state = .failed
        context.output.removeAll()
        return scheduleSend()
      }
      guard !context.output.isEmpty else { break }
      mayHaveMore = session.handler.isOutputFull
      lastSend = context.loop.now
      transport.write(context.output)
      context.output.removeAll(keepingCapacity: true)
    }
    if session.handler.hasChangedStreams { scheduleSend() }
  }

  // MARK: Steps

  private func advanceStreams() {
    guard session.handler.hasChangedStreams else { return }
    lastUse = context.loop.now
    for stream in session.handler.takeChangedStreams() { stream.advance() }
    if isOverLimit { goAway() }
  }

  private func goAway() {
    guard !hasGoneAway, case .open = state else { return }
    hasGoneAway = true
    // An event stream's client resumes where it was, so it loses nothing if its last bytes are lost.
    lingers = session.handler.streams.contains { !$0.isEventStream }
    session.goAway()
    scheduleSend()
  }

  /// Tells the client why, if the transport has room for that, and closes.
  private func terminate(because error: nghttp2_error_code) {
    session.terminate(because: error)
    send()
    close()
  }

  /// Each stream's buffers are bounded, but a connection has many streams.
  private func count(bufferedBytes: Int) {
    let counted = max(0, bufferedBytes - Self.uncountedBytes)
    if counted > 0, memory == nil {
      memory = MemoryHolding(
        in: context.account, for: .bookkeeping, limit: context.limits.allRunsMemory,
        on: context.loop
      ) { [weak self] in self?.close() }
    }
    memory?.setSize(counted)
  }

  private func close() {
    if case .closed = state { return }
    state = .closed
    memory = nil
    context.common.traffic.connectionDidClose()
    context.common.traffic.http2Connections.add(-1)
    transport.close()
    closeStreams()
  }

  private func closeStreams() {
    session.handler.closeAllStreams()
    advanceStreams()
  }
}
