import Access
import Bodies
import Core
import EventWire
import HTTP
import JSON

/// An exchange that has been routed, with the ways of reading and answering that handlers share.
struct Request {
  let exchange: any Exchange
  var grant = Grant.nothing
  /// What the route's `*` stands for, as indices into the path.
  private let nameRange: Range<Int>

  init(_ exchange: any Exchange, nameAt range: Range<Int>) {
    (self.exchange, nameRange) = (exchange, range)
  }

  var head: RequestHead { exchange.head }
  var query: Query { exchange.head.query }
  var contentType: ArraySlice<UInt8>? { exchange.head.contentType }
  var contentEncoding: ArraySlice<UInt8>? { exchange.head.list(header: "content-encoding") }

  func bodyEncoding() throws(BodyError) -> BodyEncoding {
    try BodyEncoding(contentType: contentType, contentEncoding: contentEncoding)
  }

  private var segment: ArraySlice<UInt8> { exchange.head.path[nameRange] }

  var nameText: String {
    String(utf8: segment.percentDecoded())
  }

  func name() throws -> Name {
    let segment = segment
    guard let name = Name(segment.span) ?? Name(nameText) else {
      throw Problem.invalidName(nameText)
    }
    return name
  }

  func pattern() throws -> NamePattern {
    guard let pattern = NamePattern(nameText) else { throw Problem.invalidPattern(nameText) }
    return pattern
  }

  /// Reads the body as one JSON value, whatever its type, and gives it to `handler` minified.
  func readDocument(
    limit: Int, limits: Limits, then handler: @escaping ([UInt8]) throws -> Void
  ) {
    exchange.readBody(limit: limit) { body in
      attempt {
        try handler(
          BodyReader.document(in: body, encoding: bodyEncoding(), limit: limit, limits: limits))
      }
    }
  }

  /// Answers with a problem if `body` throws.
  func attempt(_ body: () throws -> Void) {
    do { try body() } catch { refuse(error) }
  }

  func refuse(_ error: any Error) {
    refuse((error as? any ProblemConvertible)?.problem ?? Problem(.unavailable, "\(error)"))
  }

  func respond(_ response: Response) { exchange.respond(response) }

  func respond(_ json: JSON, status: Status = .ok, headers: Headers = [:]) {
    var response = Response(status, json: json.encoded)
    response.headers = headers
    respond(response)
  }

  func refuse(_ problem: Problem) {
    guard problem.isTemporary, wantsEventStream else { return respond(problem.response) }
    // `EventSource` gives up for good on any status but 200, so the refusal is an event stream.
    let notice = ControlEvent.retryLater(reason: "\(problem.code.rawValue): \(problem.detail)")
    exchange.beginStream(Response(streaming: .sse))?.send(EventFormat(.sse).encode(notice))
  }

  /// A publisher is never told 200 in place of a refusal, whatever it says that it accepts.
  private var wantsEventStream: Bool {
    (head.method == .get || head.path == "/run")
      && head[header: "accept"]?.lists("text/event-stream") == true
  }
}

extension Response {
  /// The body ends with a line break, for people who read it in a terminal.
  init(_ status: Status = .ok, json: consuming [UInt8]) {
    json.append(UInt8(ascii: "\n"))
    self.init(status, contentType: "application/json", body: json)
  }

  /// The head of an event stream. It keeps caches, compressors and nginx from holding events back.
  init(streaming syntax: EventFormat.Syntax) {
    self.init(contentType: syntax.contentType, headers: ["X-Accel-Buffering": "no"])
    cacheControl = "no-cache, no-transform"
  }
}
