import Core
import HTTP

/// An exchange with no protocol behind it. A test supplies the body, and the answer is recorded.
final class MemoryExchange: Exchange {
  private static let pieceSize = 64 << 10

  let head: RequestHead
  let bodyLength: Int?
  var responseHeaders: Headers?
  var onInterruption: ((ExchangeInterruption) -> Void)?
  let isShuttingDown = false
  let isOverConnectionLimit = false
  let peerAddress = IPAddress.unspecified
  var readsAhead = true
  var isBodyPaused = false {
    didSet { deliverBody() }
  }
  /// Whether a reply that is written in parts begins with a client that reads it.
  var readsReply = true

  private(set) var response: Response?
  private(set) var stream: MemoryStream?
  /// What the client has sent and the handler has not taken.
  private(set) var unread: ArraySlice<UInt8> = []
  private var hasBodyEnded = false
  private var receiver: ((ArraySlice<UInt8>, _ isLast: Bool) -> Void)?
  private var isDelivering = false

  init(_ head: RequestHead, bodyLength: Int?) {
    self.head = head
    self.bodyLength = bodyLength
  }

  var responseText: String { stream?.text ?? String(utf8: response?.body ?? []) }

  func send(_ text: String, isLast: Bool) {
    unread += text.utf8
    hasBodyEnded = isLast
    deliverBody()
  }

  func responseHeader(_ name: String) -> String? {
    let fields = (response?.headers.fields ?? []) + (responseHeaders?.fields ?? [])
    return fields.first { $0.name == name }?.value
  }

  func takeBody(limit: Int) -> ArraySlice<UInt8>? {
    hasBodyEnded && unread.count <= limit ? unread : nil
  }

  func readBody(limit: Int, then completion: @escaping (ArraySlice<UInt8>) -> Void) {
    if unread.count <= limit { completion(unread) } else { respond(Response(.contentTooLarge)) }
  }

  func streamBody(to receiver: @escaping (ArraySlice<UInt8>, _ isLast: Bool) -> Void) {
    self.receiver = receiver
    deliverBody()
  }

  private func deliverBody() {
    guard !isDelivering else { return }
    isDelivering = true
    defer { isDelivering = false }
    while let receiver, !isBodyPaused, !unread.isEmpty || hasBodyEnded {
      let piece = unread.prefix(Self.pieceSize)
      unread = unread.dropFirst(piece.count)
      let isLast = hasBodyEnded && unread.isEmpty
      if isLast { self.receiver = nil }
      receiver(piece, isLast)
    }
  }

  func runDeferred(_ handler: () -> Void) { handler() }

  func respond(_ response: Response) {
    guard self.response == nil else { return }
    self.response = response
    onInterruption = nil
    receiver = nil
  }

  func beginReply(_ response: Response, length: Int?) -> (any ResponseStream)? {
    beginStream(response)
  }

  func beginStream(_ response: Response) -> (any ResponseStream)? {
    guard self.response == nil else { return nil }
    respond(response)
    if head.method != .head { stream = MemoryStream() }
    stream?.isWritable = readsReply
    return stream
  }
}

/// A streamed response that records its payloads. A test decides whether it is writable.
final class MemoryStream: ResponseStream {
  enum State { case open, finished, aborted, interrupted }

  var delegate: (any ResponseStreamDelegate)?
  var isWritable = true {
    didSet { if isWritable { delegate?.streamDidBecomeWritable() } }
  }

  /// After this many more writes it stops being writable.
  var room: Int?

  private(set) var state = State.open
  private(set) var payloads: [Payload] = []

  var text: String { String(utf8: payloads.flatMap(\.bytes)) }

  func write(_ payload: Payload) {
    guard state == .open else { return }
    payloads.append(payload)
    room? -= 1
    if room == 0 { isWritable = false }
  }

  func flush() {}
  func finish() { end(as: .finished) }
  func abort() { end(as: .aborted) }
  func reset() { interrupt() }

  /// Acts as if the client had gone.
  func interrupt() {
    delegate?.streamWasInterrupted()
    end(as: .interrupted)
  }

  private func end(as ending: State) {
    if state == .open { state = ending }
    delegate = nil
  }
}
