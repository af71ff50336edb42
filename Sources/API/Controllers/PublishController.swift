import Bodies
import Broker
import Core
import EventWire
import HTTP
import JSON
import Log
import Signals
import Subjects

/// Publishes values to subjects, and completes subjects.
final class PublishController {
  /// How long a publish waits for room in a full subject, unless the query says otherwise.
  private static let defaultWait = Interval.seconds(30)
  private static let maxKeyLength = 255
  /// A larger body can take milliseconds to parse, so it is parsed on `bodyLoop`. So is a compressed
  /// one, whose real size is not known.
  private static let maxInlineBody = 256 << 10

  private let port: BrokerPort
  private let limits: Limits
  private let submitter: ChangeSubmitter
  private let bodyLoop: Mailbox

  init(port: BrokerPort, limits: Limits, submitter: ChangeSubmitter, bodyLoop: Mailbox) {
    self.port = port
    self.limits = limits
    self.submitter = submitter
    self.bodyLoop = bodyLoop
  }

  func publish(_ request: Request) throws {
    let name = try request.name()
    let key = try idempotencyKey(of: request)
    var wait = Self.defaultWait
    var interpretation: Interpretation?
    if request.head.hasQuery {
      let query = request.query
      wait = try query.duration("wait") ?? wait
      interpretation = try query.choice("as")
    }
    let reader = try BodyReader(
      contentType: request.contentType, contentEncoding: request.contentEncoding,
      as: interpretation, limits: limits)
    let options = PublishOptions(subject: name, key: key, wait: wait, reader: reader)
    if !reader.encoding.isCompressed,
      let body = request.exchange.takeBody(limit: min(limits.body, Self.maxInlineBody))
    {
      return submitter.submit(
        try options.change(in: body, head: request.head), for: request, wait: wait)
    }
    request.exchange.readBody(limit: limits.body) { [self] body in
      parse(body, with: options, for: request)
    }
  }

  func upload(_ request: Request) throws {
    try Upload(request, port: port.subjects, limits: limits).start(
      isUpToDate: !port.broker.topology.isCluster)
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

  private func parse(
    _ body: ArraySlice<UInt8>, with options: PublishOptions, for request: Request
  ) {
    guard body.count > Self.maxInlineBody || options.reader.encoding.isCompressed else {
      return request.attempt {
        submitter.submit(
          try options.change(in: body, head: request.head), for: request, wait: options.wait)
      }
    }
    let reply = LoopBound((submitter: submitter, request: request), on: port.loop)
    bodyLoop.post { [head = request.head] in
      let change = Result { try options.change(in: body, head: head) }
      reply.send { submitter, request in
        request.attempt { submitter.submit(try change.get(), for: request, wait: options.wait) }
      }
    }
  }

  private func complete(_ name: Name, with ending: Ending, for request: Request) {
    submitter.submit(Change(to: name, ending: ending), for: request) {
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

/// What the head of a `POST` says about the values in its body.
private struct PublishOptions: Sendable {
  let subject: Name
  let key: String?
  let wait: Interval
  let reader: BodyReader

  @inline(__always)
  func change(in body: ArraySlice<UInt8>, head: RequestHead) throws(BodyError) -> Change {
    // A retry may be compressed differently, so the digest is of the decompressed body.
    let body = try reader.inflate(body)
    var change = Change(to: subject, values: try reader.values(in: body) { head.headers })
    if let key { change.extras.key = IdempotencyKey(key, digest: Checksum(of: body).value) }
    return change
  }
}
