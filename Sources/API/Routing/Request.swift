import Access
import Bodies
import Core
import HTTP
import JSON

/// An exchange that has been routed, with the ways of reading and answering that handlers share.
struct Request {
  let exchange: Exchange
  var grant = Grant.nothing
  /// What the route's `*` stands for, as indices into the path.
  private let nameRange: Range<Int>

  init(_ exchange: Exchange, nameAt range: Range<Int>) {
    (self.exchange, nameRange) = (exchange, range)
  }

  var head: RequestHead { exchange.head }
  var query: Query { exchange.head.query }
  var contentType: ArraySlice<UInt8>? { exchange.head.contentType }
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
        try handler(BodyReader.document(in: body, contentType: contentType, limits: limits))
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

  func respond(_ json: JSON, status: Status = .ok) { respond(Response(status, json: json.encoded)) }

  func refuse(_ problem: Problem) {
    let isEventSource = head[header: "accept"]?.lists("text/event-stream") ?? false
    respond(problem.isTemporary && isEventSource ? problem.retryingEventStream : problem.response)
  }
}

extension Response {
  /// The body ends with a line break, for people who read it in a terminal.
  init(_ status: Status = .ok, json: consuming [UInt8]) {
    json.append(UInt8(ascii: "\n"))
    self.init(status, contentType: "application/json", body: json)
  }
}
