import Bodies
import Broker
import Core
import EventWire
import HTTP
import JSON
import Log
import Signals
import Streams
import Subjects

extension API {
  private static let defaultWait = Interval.seconds(30)
  private static let maxKeyLength = 255
  /// A larger body can take milliseconds to read, so it is read in the background. So is a
  /// compressed one, whose size is not known.
  private static let maxInlineBody = 256 << 10

  func publish(_ request: Request) throws {
    let (name, key) = (try request.name(), try idempotencyKey(of: request))
    let (wait, interpretation) =
      request.head.hasQuery ? try options(in: request.query) : (Self.defaultWait, nil)
    let reader = try BodyReader(
      contentType: request.contentType, contentEncoding: request.contentEncoding,
      as: interpretation, limits: limits)
    let publish = Publish(subject: name, key: key, wait: wait, reader: reader)
    if !reader.encoding.isCompressed,
      let body = request.exchange.takeBody(limit: min(limits.body, Self.maxInlineBody))
    {
      return submit(try publish.change(in: body, head: request.head), for: request, wait: wait)
    }
    request.exchange.readBody(limit: limits.body) { [self] in read($0, of: publish, for: request) }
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

  /// Answers, with a receipt unless told otherwise, once the change is committed or refused. One
  /// that waits for room is given up when its client leaves, who does not expect it to happen later,
  /// or when its token runs out.
  func submit(
    _ change: consuming Change, for request: Request, wait: Interval? = nil,
    then response: (() -> Response)? = nil
  ) {
    // The body may have come long after the head.
    guard !request.grant.hasExpired(on: port.loop) else { return request.refuse(.expiredToken) }
    let wait = request.grant.shortening(wait, on: port.loop)
    let submission = port.subjects.submit(consume change, wait: wait) { [self] outcome in
      switch outcome {
      case .success(let receipt): request.respond(response?() ?? self.response(to: receipt))
      case .failure(let refusal) where refusal.isForLackOfRoom && request.exchange.isShuttingDown:
        request.refuse(.shuttingDown)
      case .failure(let refusal)
      where refusal.isForLackOfRoom && request.grant.hasExpired(on: port.loop):
        request.refuse(.expiredToken)
      case .failure(let refusal): request.refuse(refusal.problem)
      }
    }
    guard submission.wasParked else { return }
    request.exchange.onInterruption = { [port] _ in port.subjects.withdraw(submission) }
  }

  private func read(_ body: ArraySlice<UInt8>, of publish: Publish, for request: Request) {
    guard body.count > Self.maxInlineBody || publish.reader.encoding.isCompressed else {
      return request.attempt {
        submit(try publish.change(in: body, head: request.head), for: request, wait: publish.wait)
      }
    }
    let reply = LoopBound((api: self, request: request), on: port.loop)
    background.bodies.post { [head = request.head] in
      let change = Result { try publish.change(in: body, head: head) }
      reply.send { api, request in
        request.attempt { api.submit(try change.get(), for: request, wait: publish.wait) }
      }
    }
  }

  private func complete(_ name: Name, with ending: Ending, for request: Request) {
    submit(Change(to: name, ending: ending), for: request) {
      Response(json: JSON.object(Completion(ending).members).encoded)
    }
  }

  private func options(in query: Query) throws -> (wait: Interval, Interpretation?) {
    (try query.duration("wait") ?? Self.defaultWait, try query.choice("as"))
  }

  private func idempotencyKey(of request: Request) throws -> String? {
    guard let key = request.head[header: "idempotency-key"] else { return nil }
    guard (1...Self.maxKeyLength).contains(key.count), key.allSatisfy({ $0 < 128 }) else {
      throw Problem(
        .badRequest, "Idempotency-Key must be 1 to \(Self.maxKeyLength) ASCII characters.")
    }
    return String(utf8: key)
  }

  /// Written by hand, because it answers every publish.
  private func response(to receipt: Receipt) -> Response {
    receiptText.removeAll(keepingCapacity: true)
    receiptText.append(atMost: Position.maxLength + 2 * ByteWriter.maxNumberLength) { text in
      text.write(ascii: #"{"id":""#)
      text.write(receipt.position)
      text.write(ascii: #"","count":"#)
      text.write(number: UInt64(receipt.count))
      text.write(ascii: "}\n")
    }
    return Response(contentType: "application/json", body: receiptText)
  }
}

/// What the head of a `POST` says about the values in its body.
private struct Publish: Sendable {
  let subject: Name
  let key: String?
  let wait: Interval
  let reader: BodyReader

  @inline(__always)
  func change(in body: ArraySlice<UInt8>, head: RequestHead) throws(BodyError) -> Change {
    // A retry may be compressed differently, so the key is for what is inside.
    let body = try reader.inflate(body)
    var change = Change(to: subject, values: try reader.values(in: body) { head.headers })
    if let key { change.extras.key = IdempotencyKey(key, digest: Checksum(of: body).value) }
    return change
  }
}
