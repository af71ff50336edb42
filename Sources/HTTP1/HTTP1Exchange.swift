import Core
import HTTP

/// The `Exchange` that an `HTTP1Connection` is serving.
///
/// It tracks what the handler wants of the body, and passes the handler's answer to the connection.
final class HTTP1Exchange: Exchange {
  /// What the handler has asked to be done with the body.
  private enum BodyConsumer {
    /// The handler has not asked for the body, or has been given all of it.
    case none
    case collect(limit: Int, then: (ArraySlice<UInt8>) -> Void)
    case stream((ArraySlice<UInt8>, _ isLast: Bool) -> Void)
  }

  /// After an early response, a longer body than this is not worth skipping to keep the connection.
  private static let maxBodyToSkip = 64 << 10

  var responseHeaders: Headers?
  var onInterruption: ((ExchangeInterruption) -> Void)? {
    didSet { reportedInterruptions = 0 }
  }
  var readsAhead = true {
    didSet { updateSuspension() }
  }
  var isBodyPaused = false {
    didSet {
      updateSuspension()
      if !isBodyPaused { connection?.bodyWasRequested() }
    }
  }

  private(set) var bodyDecoder: BodyDecoder
  private let request: ParsedHead
  /// `nil` once the exchange has been answered or abandoned.
  private var connection: HTTP1Connection?
  private var bodyConsumer = BodyConsumer.none
  /// The part of the body that has been decoded but not yet delivered.
  private var undelivered: ArraySlice<UInt8>?
  /// Whether the client holds its body back until it receives `100 Continue`.
  private var awaitsContinue: Bool
  /// A bit for each interruption that the handler has been told of.
  private var reportedInterruptions = 0

  init(_ request: ParsedHead, on connection: HTTP1Connection) {
    self.request = request
    self.connection = connection
    bodyDecoder = BodyDecoder(request.framing)
    awaitsContinue = request.expectsContinue
  }

  // MARK: Exchange

  var head: RequestHead { request.head }
  var isShuttingDown: Bool { connection?.isShuttingDown ?? false }
  var isOverConnectionLimit: Bool { connection?.isOverLimit ?? false }
  var peerAddress: IPAddress { connection?.peerAddress ?? .unspecified }
  var bodyLength: Int? { if case .length(let length) = request.framing { length } else { nil } }

  func takeBody(limit: Int) -> ArraySlice<UInt8>? {
    guard case .length(let length) = request.framing, length <= limit, !bodyDecoder.isAtEnd,
      let body = connection?.takeInput(exactly: length)
    else { return nil }
    bodyDecoder = BodyDecoder(.length(0))
    awaitsContinue = false
    return body
  }

  func readBody(limit: Int, then completion: @escaping (ArraySlice<UInt8>) -> Void) {
    if case .length(let length) = request.framing, length > limit {
      connection?.refuse(.bodyTooLarge(limit: limit))
      return
    }
    bodyConsumer = .collect(limit: limit, then: completion)
    connection?.bodyWasRequested()
  }

  func streamBody(to receiver: @escaping (ArraySlice<UInt8>, _ isLast: Bool) -> Void) {
    bodyConsumer = .stream(receiver)
    connection?.bodyWasRequested()
  }

  func runDeferred(_ handler: () -> Void) {
    // The handler may answer, which clears the property.
    let connection = connection
    handler()
    if let connection { return connection.advance() }
    // The client had gone before the handler began, and the handler may now be waiting for it.
    let onInterruption = onInterruption
    detach()
    onInterruption?(.abandoned)
  }

  func respond(_ response: Response) { connection?.respond(response, to: self) }

  func beginReply(_ response: Response, length: Int?) -> (any ResponseStream)? {
    connection?.beginReply(response, length: length, to: self)
  }

  func beginStream(_ response: Response) -> (any ResponseStream)? {
    connection?.beginStream(response, to: self)
  }

  // MARK: For the connection

  /// Whether the exchange has been answered or abandoned.
  var isDetached: Bool { connection == nil }
  var wantsBody: Bool { if case .none = bodyConsumer { false } else { !isBodyPaused } }
  /// Whether the handler is waiting for the whole body, which therefore must not stall.
  var isCollectingBody: Bool { if case .collect = bodyConsumer { true } else { false } }

  /// Whether the connection could serve another request if this one were answered now.
  var allowsKeepAlive: Bool {
    guard request.keepsAlive else { return false }
    if bodyDecoder.isAtEnd { return true }
    guard case .length(let length) = request.framing else { return false }
    return length <= Self.maxBodyToSkip && !awaitsContinue
  }

  func responseEncoder(commonHeaders: Headers) -> ResponseEncoder {
    let isHead = if case .head = head.method { true } else { false }
    return ResponseEncoder(
      commonHeaders: commonHeaders, exchangeHeaders: responseHeaders, isHTTP10: request.isHTTP10,
      omitsBody: isHead)
  }

  /// Returns `true`, and only once, if the client has asked for `100 Continue`.
  func takeContinueExpectation() -> Bool {
    defer { awaitsContinue = false }
    return awaitsContinue
  }

  /// Decodes all of the body that the input has, so that many small chunks are delivered as one piece.
  func decodeBody(from input: inout InputBuffer) throws(HTTPError) {
    while case .piece(let piece) = try bodyDecoder.decode(&input) {
      let length = (undelivered?.count ?? 0) + piece.count
      if case .collect(let limit, _) = bodyConsumer, length > limit {
        throw .bodyTooLarge(limit: limit)
      }
      if undelivered == nil { undelivered = piece } else { undelivered? += piece }
    }
  }

  /// Gives the handler the decoded body, if that is due. Returns whether the handler was called.
  @discardableResult
  func deliverBody() -> Bool {
    let piece = undelivered ?? []
    let isLast = bodyDecoder.isAtEnd
    switch bodyConsumer {
    case .collect(_, let completion) where isLast:
      bodyConsumer = .none
      undelivered = nil
      completion(piece)
    case .stream(let receiver) where isLast || !piece.isEmpty:
      if isLast { bodyConsumer = .none }
      undelivered = nil
      receiver(piece, isLast)
    default:
      return false
    }
    return true
  }

  /// Tells the handler of an interruption that is new to it. Returns whether the handler was called.
  func interrupt(_ interruption: ExchangeInterruption) -> Bool {
    guard let onInterruption else { return false }
    let bit = 1 << interruption.rawValue
    guard reportedInterruptions & bit == 0 else { return false }
    reportedInterruptions |= bit
    onInterruption(interruption)
    return true
  }

  /// Releases the connection and the handler's closures, each of which may refer back to the exchange.
  func detach() {
    connection?.isInputSuspended = false
    connection = nil
    bodyConsumer = .none
    onInterruption = nil
  }

  private func updateSuspension() { connection?.isInputSuspended = isBodyPaused && !readsAhead }
}
