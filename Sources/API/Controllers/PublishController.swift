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

  private let port: BrokerPort
  private let limits: Limits
  private let memory: RequestMemory
  private let bodies: BodyReceiver
  private let replies: ReplySender
  private let submitter: ChangeSubmitter
  private let publisher: BodyPublisher

  init(
    port: BrokerPort, memory: RequestMemory, bodies: BodyReceiver, replies: ReplySender,
    submitter: ChangeSubmitter, bodyLoop: Mailbox
  ) {
    self.port = port
    self.memory = memory
    self.bodies = bodies
    self.replies = replies
    self.submitter = submitter
    limits = port.broker.limits
    publisher = BodyPublisher(
      limits: limits, receiver: bodies, submitter: submitter, on: port.loop, bodyLoop: bodyLoop)
  }

  func publish(_ request: Request) throws {
    let options = try options(of: request)
    if !options.reader.encoding.isCompressed,
      let body = request.exchange.takeBody(limit: min(limits.body, RequestMemory.maxFreeBody))
    {
      return submitter.submit(
        try options.change(in: body, head: request.head), for: request, wait: options.wait)
    }
    bodies.read(request, limit: limits.body) { [publisher] body in
      publisher.publish(body, with: options, for: request)
    }
  }

  /// Publishes a body whose signature is right. `key` goes before any `Idempotency-Key`.
  func publish(signed body: Body, key: String?, for request: Request) throws {
    var options = try options(of: request)
    options.isSigned = true
    if let key, !key.isEmpty {
      guard key.utf8.count <= Self.maxKeyLength else {
        throw Problem(.badRequest, "The webhook's id is over \(Self.maxKeyLength) bytes.")
      }
      options.key = key
    }
    publisher.publish(body, with: options, for: request)
  }

  @inline(__always)
  private func options(of request: Request) throws -> PublishOptions {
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
    return PublishOptions(
      subject: name, key: key, wait: wait, reader: reader, type: port.types.type(of: name))
  }

  func upload(_ request: Request) throws {
    try Upload(
      request, port: port, pool: memory.moderateBodies, limits: limits
    ).start(
      isUpToDate: !port.broker.topology.isCluster)
  }

  func finish(_ request: Request) throws {
    complete(try request.name(), with: .finished, for: request)
  }

  func fail(_ request: Request) throws {
    let name = try request.name()
    bodies.readDocument(request, limit: limits.value) { [self] document in
      let error = StreamError(normalizing: JSON(minified: document))
      complete(name, with: .failed(error: error.json.encoded), for: request)
    }
  }

  private func complete(_ name: Name, with ending: Ending, for request: Request) {
    submitter.submit(Change(to: name, ending: ending), for: request) { [replies] in
      replies.send(to: request) { .object(Completion(ending).members) }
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
