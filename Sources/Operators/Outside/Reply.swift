import Bodies
import Core
import JSON
import Signals
import Streams

/// The reply to an `http` source, as it comes in.
struct Reply {
  /// zlib's state and its window.
  private static let decoderFootprint = 40 << 10

  private let expectation: Expectation?
  private let limits: Limits
  private var head = ReplyHead(status: 0, headers: [])
  /// Made for the first byte, since the reply to `HEAD` describes a body that it does not have.
  private var decoder: ContentDecoder?
  private var text: [UInt8] = []
  private var refused: RefusedReply?

  init(expecting expectation: Expectation?, limits: Limits) {
    self.expectation = expectation
    self.limits = limits
  }

  var footprint: Int {
    text.capacity + (head.headers["content-encoding"] == nil ? 0 : Self.decoderFootprint)
  }

  /// The error of a bad status, while the start of its body is still being read.
  var refusal: StreamError? { refused?.error }

  /// Returns the value to emit, once the reply has ended.
  mutating func receive(_ event: OutboundEvent, at now: Timestamp) throws(StreamError) -> Payload? {
    switch event {
    case .head(let status, let fields):
      head = ReplyHead(status: status, headers: fields)
      if expectation != nil, !(200..<300).contains(status) { refused = RefusedReply(head, at: now) }
    case _ where refused != nil: refused?.receive(event)
    case .body(let bytes): try decode(bytes[...], isLast: false)
    case .end:
      try decode([], isLast: true)
      return try payload()
    case .interruption(let error), .failure(let error): throw error
    }
    if let refused, refused.isComplete { throw refused.error }
    return nil
  }

  private var tooLarge: StreamError { .tooLarge("The reply", for: limits) }

  private var isTooLarge: Bool { max(text.count, decoder?.inflatedSize ?? 0) > limits.value }

  private mutating func decode(_ bytes: ArraySlice<UInt8>, isLast: Bool) throws(StreamError) {
    do {
      if decoder == nil, !bytes.isEmpty { decoder = try head.makeDecoder() }
      decoder?.append(bytes, isLast: isLast)
      while !isTooLarge, let part = try decoder?.next() { text += part }
    } catch {
      throw StreamError(undecodable: error)
    }
    if isTooLarge { throw tooLarge }
  }

  private func payload() throws(StreamError) -> Payload {
    guard expectation != .json else { return try Payload(parsing: text[...], within: limits) }
    let body: JSON
    do {
      body = .string(try decoder?.string(from: text[...]) ?? "")
    } catch {
      throw StreamError(undecodable: error)
    }
    let value: JSON =
      expectation == .text
      ? body : ["status": JSON(head.status), "headers": .object(head.headers), "body": body]
    guard let payload = Payload(value, within: limits) else { throw tooLarge }
    return payload
  }
}
