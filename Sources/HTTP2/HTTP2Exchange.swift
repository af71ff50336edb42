import Core
import HTTP

/// The `Exchange` of an `HTTP2Stream`.
///
/// It holds the request's body until the handler takes it. The client gets its window back only
/// then, so the window bounds what is held, and a handler that pauses holds its own client back.
///
/// Every event records what has happened and then calls `advance`, which is never re-entered. So a
/// handler may answer, or ask for the body, from within any call that it is given.
final class HTTP2Exchange: Exchange {
  /// What the handler has asked to be done with the body.
  private enum BodyConsumer {
    /// The handler has not asked for the body, or has been given all of it.
    case none
    case collect(limit: Int, lastProgress: Instant, then: (ArraySlice<UInt8>) -> Void)
    case stream((ArraySlice<UInt8>, _ isLast: Bool) -> Void)
  }

  var responseHeaders: Headers?
  var onInterruption: ((ExchangeInterruption) -> Void)? {
    didSet { hasReportedShutdown = false }
  }
  /// This changes nothing, since a window cannot be taken back, and a reset is noticed in any case.
  var readsAhead = true
  var isBodyPaused = false {
    didSet { if !isBodyPaused { advance() } }
  }

  private let request: AssembledHead
  private let context: ConnectionContext
  /// `nil` once the exchange has been answered or abandoned.
  private var stream: HTTP2Stream?
  private var body: RequestBody
  private var bodyConsumer = BodyConsumer.none
  private var hasBeenHandled = false
  private var hasReportedShutdown = false
  private var isAdvancing = false

  init(_ request: AssembledHead, on stream: HTTP2Stream, context: ConnectionContext) {
    self.request = request
    self.stream = stream
    self.context = context
    body = RequestBody(awaitsContinue: request.expectsContinue)
  }

  // MARK: Exchange

  var head: RequestHead { request.head }
  var bodyLength: Int? { request.bodyLength }
  var isShuttingDown: Bool { stream?.connection?.isShuttingDown ?? false }
  var isOverConnectionLimit: Bool { stream?.connection?.isOverLimit ?? false }
  var peerAddress: IPAddress { stream?.connection?.peerAddress ?? .unspecified }

  func takeBody(limit: Int) -> ArraySlice<UInt8>? {
    body.hasEnded && body.count > 0 && body.count <= limit ? body.take() : nil
  }

  func readBody(limit: Int, then completion: @escaping (ArraySlice<UInt8>) -> Void) {
    guard stream != nil else { return }
    guard bodyLength ?? 0 <= limit else { return refuse(.bodyTooLarge(limit: limit)) }
    bodyConsumer = .collect(limit: limit, lastProgress: context.loop.now, then: completion)
    advance()
  }

  func streamBody(to receiver: @escaping (ArraySlice<UInt8>, _ isLast: Bool) -> Void) {
    guard stream != nil else { return }
    bodyConsumer = .stream(receiver)
    advance()
  }

  func runDeferred(_ handler: () -> Void) {
    let hasClientGone = stream == nil
    handler()
    if hasClientGone { abandon() } else { advance() }
  }

  func respond(_ response: Response) {
    let length = response.status == .noContent ? nil : response.body.count
    guard let stream = answer(with: response, length: length) else { return }
    context.traffic.didRespond(with: response.status)
    stream.respond(body: omitsBody ? [] : response.body)
  }

  func beginReply(_ response: Response, length: Int?) -> (any ResponseStream)? {
    beginBody(of: response, length: length, isEventStream: false)
  }

  func beginStream(_ response: Response) -> (any ResponseStream)? {
    beginBody(of: response, length: nil, isEventStream: true)
  }

  // MARK: For the stream

  var bufferedBytes: Int { body.count + request.size }

  func didReceive(_ bytes: Span<UInt8>) {
    body.append(bytes)
    guard case .collect(let limit, _, let completion) = bodyConsumer else { return }
    bodyConsumer = .collect(limit: limit, lastProgress: context.loop.now, then: completion)
  }

  func didReceiveEnd() { body.hasEnded = true }

  /// Takes every step that is possible now.
  func advance() {
    guard !isAdvancing else { return }
    isAdvancing = true
    while let stream, step(on: stream) {}
    isAdvancing = false
  }

  func checkDeadline(at now: Instant) {
    guard case .collect(_, let lastProgress, _) = bodyConsumer else { return }
    if now - lastProgress >= context.limits.bodyTimeout { refuse(.bodyTimeout) }
  }

  func refuse(_ error: HTTPError) {
    let onInterruption = onInterruption
    respond(context.responder.response(to: error))
    onInterruption?(.abandoned)
  }

  /// The client has reset the stream, or the connection has closed.
  func abandon() {
    let onInterruption = onInterruption
    detach()
    onInterruption?(.abandoned)
  }

  // MARK: Steps

  /// Takes one step, and returns whether another may be possible.
  private func step(on stream: HTTP2Stream) -> Bool {
    guard hasBeenHandled else {
      // A request that was reset as soon as it was sent costs the application nothing.
      guard stream.connection != nil else { return false }
      hasBeenHandled = true
      if let fault = request.fault { refuse(fault) } else { context.responder.handle(self) }
      return true
    }
    if !hasReportedShutdown, let onInterruption, isShuttingDown {
      hasReportedShutdown = true
      onInterruption(.shutdown)
      return true
    }
    return !isBodyPaused && deliverBody(of: stream)
  }

  private func deliverBody(of stream: HTTP2Stream) -> Bool {
    switch bodyConsumer {
    case .none:
      return false
    case .collect(let limit, _, _) where body.count > limit:
      refuse(.bodyTooLarge(limit: limit))
    case .collect(_, _, let completion) where body.hasEnded:
      bodyConsumer = .none
      completion(body.take())
    case .stream(let receiver) where body.hasEnded || body.count > 0:
      if body.hasEnded { bodyConsumer = .none }
      receiver(body.take(), body.hasEnded)
    case .collect, .stream:
      if body.takeContinueExpectation() { stream.sendContinue() }
      stream.giveBackWindow(body.takeUsedWindow())
      return false
    }
    return true
  }

  // MARK: Answering

  private var omitsBody: Bool { if case .head = head.method { true } else { false } }

  private func beginBody(of response: Response, length: Int?, isEventStream: Bool) -> HTTP2Stream? {
    guard let stream = answer(with: response, length: length) else { return nil }
    guard !omitsBody else {
      stream.respond(body: [])
      return nil
    }
    stream.beginBody(isEventStream: isEventStream)
    return stream
  }

  /// Encodes the response's head, and returns the stream to send it on, unless the client has gone.
  private func answer(with response: Response, length: Int?) -> HTTP2Stream? {
    guard let stream else { return nil }
    detach()
    guard let shared = stream.connection?.context else { return nil }
    shared.headEncoder.begin(status: response.status.rawValue)
    if let type = response.contentType { shared.headEncoder.add("content-type", type) }
    shared.headEncoder.add("cache-control", response.cacheControl)
    if let length { shared.headEncoder.add(contentLength: length) }
    shared.headEncoder.add(context.commonHeaders)
    shared.headEncoder.add(response.headers)
    if let responseHeaders { shared.headEncoder.add(responseHeaders) }
    return stream
  }

  /// Releases the stream and the handler's closures, each of which may refer back to the exchange.
  private func detach() {
    stream = nil
    bodyConsumer = .none
    onInterruption = nil
    _ = body.take()
  }
}
