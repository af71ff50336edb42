import Bodies
import Broker
import Core
import HTTP
import JSON
import Log
import Streams
import Subjects

extension API {
  private static let defaultWait = Interval.seconds(30)
  private static let maxKeyLength = 255
  /// A larger body can take milliseconds to read, so it is read in the background.
  private static let maxInlineBody = 256 << 10

  func publish(_ request: Request) throws {
    let (name, key) = (try request.name(), try idempotencyKey(of: request))
    let wait = try request.query.duration("wait") ?? Self.defaultWait
    let interpretation = try request.query.choice("as", of: Interpretation.self)
    let reader = try BodyReader(
      contentType: request.contentType, as: interpretation, limits: limits)
    request.exchange.readBody(limit: limits.body) { [self] body in
      guard body.count > Self.maxInlineBody else {
        return request.attempt {
          let change = try reader.change(to: name, in: body, head: request.head, key: key)
          submit(consume change, for: request, wait: wait) { Response($0) }
        }
      }
      let reply = LoopBound((api: self, request: request), on: port.loop)
      background.bodies.post { [head = request.head] in
        let change = Result { try reader.change(to: name, in: body, head: head, key: key) }
        reply.send { api, request in
          request.attempt {
            api.submit(try change.get(), for: request, wait: wait) { Response($0) }
          }
        }
      }
    }
  }

  func upload(_ request: Request) throws {
    try Upload(request, port: port.subjects, limits: limits).start()
  }

  func finish(_ request: Request) throws {
    complete(try request.name(), with: .finished, for: request)
  }

  func fail(_ request: Request) throws {
    let name = try request.name()
    request.readDocument(limit: limits.value, limits: limits) { [self] document in
      let error = StreamError(normalizing: JSON(minified: document))
      complete(name, with: .failed(error: error.json.encoded), for: request)
    }
  }

  /// Answers once the change is committed or refused. One that waits for room is given up when its
  /// client leaves, who does not expect it to happen later, or when its token runs out.
  func submit(
    _ change: consuming Change, for request: Request, wait: Interval? = nil,
    then response: @escaping (Receipt) -> Response
  ) {
    // The body may have come long after the head.
    guard !request.grant.hasExpired(on: port.loop) else { return request.refuse(.expiredToken) }
    let wait = request.grant.shortening(wait, on: port.loop)
    let submission = port.subjects.submit(consume change, wait: wait) { [port] outcome in
      switch outcome {
      case .success(let receipt): request.respond(response(receipt))
      case .failure(.full) where request.exchange.isShuttingDown: request.refuse(.shuttingDown)
      case .failure(.full) where request.grant.hasExpired(on: port.loop):
        request.refuse(.expiredToken)
      case .failure(let refusal): request.refuse(refusal.problem)
      }
    }
    guard submission.wasParked else { return }
    request.exchange.onInterruption = { [port] _ in port.subjects.withdraw(submission) }
  }

  private func complete(_ name: Name, with ending: Ending, for request: Request) {
    submit(Change(to: name, ending: ending), for: request) { _ in
      Response(json: JSON.object(Completion(ending).members).encoded)
    }
  }

  private func idempotencyKey(of request: Request) throws -> String? {
    guard let key = request.head[header: "idempotency-key"] else { return nil }
    guard (1...Self.maxKeyLength).contains(key.count), key.allSatisfy({ $0 < 128 }) else {
      throw Problem(
        .badRequest, "Idempotency-Key must be 1 to \(Self.maxKeyLength) ASCII characters.")
    }
    return String(utf8: key)
  }
}

extension BodyReader {
  fileprivate func change(
    to name: Name, in body: ArraySlice<UInt8>, head: RequestHead, key: String?
  )
    throws(BodyError) -> Change
  {
    var change = Change(to: name, values: try values(in: body) { head.headers })
    if let key { change.idempotencyKey = IdempotencyKey(key, digest: Checksum(of: body).value) }
    return change
  }
}

extension Response {
  /// Written by hand, because it answers every publish.
  fileprivate init(_ receipt: Receipt) {
    var body: [UInt8] = []
    body.appendBackwards { text in
      text.prepend(ascii: "}\n")
      text.prepend(number: UInt64(receipt.count))
      text.prepend(ascii: #"","count":"#)
      text.prepend(receipt.position)
      text.prepend(ascii: #"{"id":""#)
    }
    self.init(contentType: "application/json", body: body)
  }
}
