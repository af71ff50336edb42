import Access
import Bodies
import Core
import EventWire
import HTTP
import JSON

/// An exchange that has been routed, with the ways of reading, authorising and answering it that all
/// handlers share.
struct Request {
  let exchange: any Exchange
  let head: RequestHead
  /// What the sender may do. It has rights only on routes that need a token.
  var grant = Grant.nothing
  /// What the route's `*` stands for, as indices into the path.
  private let nameRange: Range<Int>

  init(_ exchange: any Exchange, head: RequestHead, nameAt range: Range<Int>) {
    self.exchange = exchange
    self.head = head
    nameRange = range
  }

  // MARK: Reading

  var query: Query { head.query }
  var contentType: ArraySlice<UInt8>? { head.contentType }
  var contentEncoding: ArraySlice<UInt8>? { head.list(header: "content-encoding") }

  func bodyEncoding() throws(BodyError) -> BodyEncoding {
    try BodyEncoding(contentType: contentType, contentEncoding: contentEncoding)
  }

  private var segment: ArraySlice<UInt8> { head.path[nameRange] }

  /// What the route's `*` stands for, percent-decoded.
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

  // MARK: Authorising

  func require(_ permission: Route.Permission) throws {
    switch permission {
    case .admin, .monitoring: if !grant.isAdmin { throw refusal(needing: "the admin token") }
    case .right(let right): if !grant.isAdmin { try require(right, on: name()) }
    case .checkedByHandler, .anyone, .anyoneFromAnySite, .health: break
    }
  }

  func require(_ right: Right, on name: Name) throws(Problem) {
    guard grant.rights?.allows(right, on: name) == false else { return }
    throw refusal(needing: "a token with the right \"\(right)\" on \(name)")
  }

  func require(_ right: Right, on pattern: NamePattern) throws(Problem) {
    guard grant.rights?.allows(right, on: pattern) == false else { return }
    throw refusal(needing: "a token with the right \"\(right)\" on all of \(pattern)")
  }

  /// A client that sent a JWT is forbidden, and any other is asked for a token.
  private func refusal(needing what: String) -> Problem {
    guard grant.claims == nil else { return Problem(.forbidden, "This needs \(what).") }
    return Problem(
      .unauthorized,
      "This needs \(what). Send it as Authorization: Bearer TOKEN, or as access_token=TOKEN.",
      headers: ["WWW-Authenticate": "Bearer"])
  }

  // MARK: Answering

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

  /// Only subscribers count. A publisher must never get 200 for a refusal, whatever its `Accept` says.
  private var wantsEventStream: Bool {
    (head.method == .get || head.path == "/run")
      && head[header: "accept"]?.lists("text/event-stream") == true
  }
}
