import Access
import Bodies
import Broker
import Core
import HTTP
import JSON
import Log
import Subjects
import Users

/// Takes a group's values and settles them, and deals with those that are dead.
final class WorkController {
  private static let maxIDs = 10_000
  /// Room for that many ids, however they are laid out.
  private static let maxBody = 1 << 20
  private static let longestWait = Interval.minutes(5)
  private static let maxReasonLength = 1024

  private let port: BrokerPort
  private let bodies: BodyReceiver
  private let replies: ReplySender

  init(port: BrokerPort, bodies: BodyReceiver, replies: ReplySender) {
    self.port = port
    self.bodies = bodies
    self.replies = replies
  }

  func take(_ request: Request) throws {
    let name = try request.name()
    let query = request.query
    let limit = try query.count("limit", in: 1...1000) ?? 1
    let wait = try query.value("wait", as: "a duration of at most \(Self.longestWait)") {
      Interval($0).flatMap { $0 <= Self.longestWait ? $0 : nil }
    }
    readBody(of: request) { [self] document in
      let take = GroupRequest.Take(
        limit: limit, wait: request.grant.shortening(wait ?? .zero, on: port.loop) ?? .zero)
      guard let document else { return begin(take, from: name, for: request) }
      guard port.broker.groups.definition(of: name)?.pushes != true else {
        throw BrokerError.groupPushes(name)
      }
      port.groups.send(.ack(try Self.ids(in: document)), to: name) { [self] reply in
        request.attempt {
          try reply.requireSuccess(ofGroup: name)
          request.exchange.runDeferred { begin(take, from: name, for: request) }
        }
      }
    }
  }

  func ack(_ request: Request) throws { try change(for: request) { .ack(try Self.ids(in: $0)) } }

  func nack(_ request: Request) throws {
    let attempt = try request.query.count("attempt", in: 1...Int.max)
    let delay = try request.query.duration("delay")
    let reason = request.query["reason"].map {
      String($0.unicodeScalars.prefix(Self.maxReasonLength))
    }
    try change(for: request) {
      .nack(try Self.ids(in: $0), attempt: attempt, delay: delay, reason: reason)
    }
  }

  func extend(_ request: Request) throws {
    let attempt = try request.query.count("attempt", in: 1...Int.max)
    try change(for: request) { .extend(try Self.ids(in: $0), attempt: attempt) }
  }

  func retryDead(_ request: Request) throws {
    try change(for: request) { .retry(try Self.idsOrAll(in: $0)) }
  }

  func dropDead(_ request: Request) throws {
    try change(for: request) { .drop(try Self.idsOrAll(in: $0)) }
  }

  func listDead(_ request: Request) throws {
    let name = try request.name()
    let after = try request.query.value(
      "after", as: "the \"next\" of the page before", DeliveryID.init)
    port.groups.send(.listDead(after: after, limit: try request.query.pageLimit()), to: name) {
      [self] reply in
      respond(with: reply, ofGroup: name, to: request, isPaged: true)
    }
  }

  private func begin(_ take: GroupRequest.Take, from name: Name, for request: Request) {
    if let problem = request.grant.tokenProblem(on: port) { return request.refuse(problem) }
    let open = GroupTake(take, from: name, by: port.groups) { [self] in
      respond(with: $0, ofGroup: name, to: request)
    }
    guard take.wait > .zero else { return }
    let revocation = request.grant.onRevocation(on: port) {
      request.refuse(.revokedToken)
      open.cancel()
    }
    // A client that has only closed its side may still be reading, and then gets what there is.
    request.exchange.onInterruption = { _ in withExtendedLifetime(revocation) { open.cancel() } }
  }

  private func change(for request: Request, _ message: @escaping ([UInt8]) throws -> GroupRequest)
    throws
  {
    let name = try request.name()
    readBody(of: request) { [self] document in
      port.groups.send(try message(document ?? []), to: name) { [self] in
        respond(with: $0, ofGroup: name, to: request)
      }
    }
  }

  /// Gives the body as minified JSON, or `nil` if there is none.
  private func readBody(of request: Request, then handler: @escaping ([UInt8]?) throws -> Void) {
    func handle(_ body: ArraySlice<UInt8>) {
      request.attempt {
        if let problem = request.grant.tokenProblem(on: port) { throw problem }
        guard !body.isEmpty else { return try handler(nil) }
        try handler(
          BodyReader.document(
            in: body, encoding: request.bodyEncoding(), limit: Self.maxBody,
            limits: port.broker.limits))
      }
    }
    if request.exchange.bodyLength == 0 { return handle([]) }
    if let body = request.exchange.takeBody(limit: RequestMemory.maxFreeBody) {
      return handle(body)
    }
    bodies.read(request, limit: Self.maxBody) { body in
      handle(body.bytes)
      body.lease?.release()
    }
  }

  private func respond(
    with reply: GroupReply, ofGroup name: Name, to request: Request, isPaged: Bool = false
  ) {
    var text: [UInt8] = []
    switch reply {
    case .refusal: return request.attempt { try reply.requireSuccess(ofGroup: name) }
    case .count(let count):
      text.append(ascii: #"{"count":"#)
      text.append(number: UInt64(count))
    case .deliveries(let deliveries, let hasMore):
      text.reserveCapacity(deliveries.reduce(64) { $0 + $1.value.count + 200 })
      text.append(ascii: #"{"items":["#)
      for index in deliveries.indices {
        if index > 0 { text.append(ascii: ",") }
        deliveries[index].write(to: &text)
      }
      text.append(ascii: "]")
      if isPaged {
        text +=
          #","next":\#(deliveries.last.flatMap { hasMore ? "\"\($0.id)\"" : nil } ?? "null")"#.utf8
      }
    case .completion, .status: text.append(ascii: #"{"items":[]"#)
    }
    text.append(ascii: "}\n")
    var response = Response(contentType: "application/json", body: text)
    if case .deliveries(let deliveries, _) = reply, !isPaged, !deliveries.isEmpty,
      let time = port.broker.groups.definition(of: name)?.ackWithin
    {
      // A worker may not read the definition, and has to know how often to extend.
      response.headers = ["Weir-Ack-Within": String(time.nanoseconds / 1_000_000)]
    }
    replies.sendWithoutWaiting(response, to: request)
  }

  private static func idsOrAll(in document: [UInt8]) throws(Problem) -> [DeliveryID]? {
    if document.elementsEqual(#""all""#.utf8) { return nil }
    return try ids(in: document, orElse: #"the JSON string "all", "#)
  }

  /// - Parameter alternative: What else the body may be, for the message if it is not ids.
  private static func ids(in document: [UInt8], orElse alternative: String = "") throws(Problem)
    -> [DeliveryID]
  {
    // The document is valid and minified, so a list of ids has each at a known place, between quotes.
    let text = document.span
    let first = document.first == UInt8(ascii: "[") ? 1 : 0
    let stride = DeliveryID.length + "\"\",".utf8.count
    let count = (text.count + 1 - 2 * first) / stride
    var ids: [DeliveryID] = []
    ids.reserveCapacity(count)
    for start in Swift.stride(from: first, to: first + count * stride, by: stride) {
      let digits = start + 1..<start + 1 + DeliveryID.length
      guard text[start] == UInt8(ascii: "\""), text[digits.upperBound] == UInt8(ascii: "\""),
        let id = DeliveryID(hex: text.extracting(digits))
      else { break }
      ids.append(id)
    }
    guard ids.count <= maxIDs, text.count == 2 * first + max(0, ids.count * stride - 1),
      text.count > 0
    else {
      throw Problem(
        .badRequest,
        "The body must be \(alternative)a delivery's id as a JSON string, or an array of up to \(maxIDs). Nothing was changed."
      )
    }
    return ids
  }
}

extension GroupReply {
  func requireSuccess(ofGroup name: Name) throws {
    guard case .refusal(let refusal) = self else { return }
    switch refusal {
    case .unknownGroup: throw BrokerError.unknownGroup(name)
    case .pushes: throw BrokerError.groupPushes(name)
    case .foreignID:
      throw Problem(.badRequest, "One of the ids is not of the group \(name). Nothing was changed.")
    case .unavailable(let error):
      throw Problem(
        .unavailable, "The group cannot be served just now: \(error.message). Try again.")
    }
  }
}
