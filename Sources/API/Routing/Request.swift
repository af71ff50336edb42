import Access
import Bodies
import Core
import HTTP
import JSON

/// An exchange that has been routed, with the ways of reading and answering that handlers share.
struct Request {
  let exchange: Exchange
  let query: Query
  var grant = Grant.nothing
  /// What the route's `*` stands for, still percent-encoded.
  private let segment: ArraySlice<UInt8>

  init(_ exchange: Exchange, name: ArraySlice<UInt8>) {
    self.exchange = exchange
    query = exchange.head.query
    segment = name
  }

  var head: RequestHead { exchange.head }
  var contentType: ArraySlice<UInt8>? { head[header: "content-type"] }

  var nameText: String {
    segment.contains(UInt8(ascii: "%"))
      ? String(utf8: segment.percentDecoded()) : String(utf8: segment)
  }

  func name() throws -> Name {
    let text = nameText
    guard let name = Name(text) else { throw Problem.invalidName(text) }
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
