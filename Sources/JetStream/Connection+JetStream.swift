import Core
import JSON

/// JetStream's API is JSON requests. libnats's own wrappers of it block their thread.
extension Connection {
  typealias Reply = (Result<JSON, NATSError>) -> Void

  func call(_ operation: String, with body: JSON? = nil, then completion: @escaping Reply) {
    store(body?.encoded ?? [], to: "$JS.API.\(operation)", then: completion)
  }

  /// Publishes to a stream. The reply has the message's `seq`.
  func store(
    _ body: [UInt8], to subject: String, then completion: @escaping Reply
  ) {
    request(body, to: subject) {
      message in
      completion(Result { () throws(NATSError) in try Self.reply(in: message) })
      return false
    }
  }

  private static func reply(in message: Message?) throws(NATSError) -> JSON {
    guard let message else { throw NATSError(description: "NATS does not answer") }
    guard let reply = try? JSON(parsing: message.body[...], maxDepth: 32) else {
      throw NATSError(description: "JetStream is choosing a leader, or nats-server lacks -js")
    }
    guard let error = reply["error"] else { return reply }
    throw NATSError(
      description: "JetStream says: \(error["description"]?.string ?? "")",
      code: error["err_code"]?.int ?? 0)
  }
}

extension NATSError {
  static let streamNotFound = 10059
  static let replicasNeedACluster = 10074

  /// Whether JetStream has refused, rather than said nothing.
  var isAnswer: Bool { code != 0 }
}

extension JSON {
  var sequence: UInt64 { UInt64(clamping: int ?? 0) }
}
