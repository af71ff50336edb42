import Core
import HTTP

/// An exchange with no protocol behind it. The body is there from the start, and the answer is recorded.
final class MemoryExchange: Exchange {
  let head: RequestHead
  var responseHeaders: Headers?
  var onInterruption: ((ExchangeInterruption) -> Void)?
  let isShuttingDown = false
  let isOverConnectionLimit = false
  var isBodyPaused = false

  private(set) var response: Response?
  private(set) var stream: MemoryStream?
  private let body: ArraySlice<UInt8>

  init(_ head: RequestHead, body: String) {
    self.head = head
    self.body = ArraySlice(body.utf8)
  }

  var responseText: String { String(utf8: response?.body ?? []) }

  func responseHeader(_ name: String) -> String? {
    let fields = (response?.headers.fields ?? []) + (responseHeaders?.fields ?? [])
    return fields.first { $0.name == name }?.value
  }

  func takeBody(limit: Int) -> ArraySlice<UInt8>? { body.count <= limit ? body : nil }

  func readBody(limit: Int, then completion: @escaping (ArraySlice<UInt8>) -> Void) {
    if body.count <= limit { completion(body) } else { respond(Response(.contentTooLarge)) }
  }

  func streamBody(to receiver: @escaping (ArraySlice<UInt8>, _ isLast: Bool) -> Void) {
    receiver(body, true)
  }

  func runDeferred(_ handler: () -> Void) { handler() }

  func respond(_ response: Response) {
    guard self.response == nil else { return }
    self.response = response
    onInterruption = nil
  }

  func beginStream(_ response: Response) -> (any ResponseStream)? {
    guard self.response == nil else { return nil }
    respond(response)
    if head.method != .head { stream = MemoryStream() }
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

  private(set) var state = State.open
  private(set) var payloads: [Payload] = []

  var text: String { String(utf8: payloads.flatMap(\.bytes)) }

  func write(_ payload: Payload) { if state == .open { payloads.append(payload) } }
  func flush() {}
  func finish() { end(as: .finished) }
  func abort() { end(as: .aborted) }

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
