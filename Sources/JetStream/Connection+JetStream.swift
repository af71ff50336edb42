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
  static let maxBytesRequired = 10113
  static let messageNotFound = 10037
  private static let sequenceNotFound = 10043
  private static let deletionFailed = 10057
  private static let storeFailed = 10077
  /// Those of the account, of a server, and of a server's disk.
  private static let resourcesExceeded = [10002, 10023, 10047]

  /// Whether the account or the server has no room left, rather than only one stream.
  var isOfFullStore: Bool {
    Self.resourcesExceeded.contains(code) || isOfStore(saying: "no space left")
  }

  var isForLackOfRoom: Bool { isOfFullStore || isOfStore(saying: "maximum bytes exceeded") }

  var isOfMissingMessage: Bool {
    code == Self.sequenceNotFound
      || (code == Self.deletionFailed
        && ["no message found", "EOF"].contains(where: description.hasSuffix))
  }

  private func isOfStore(saying words: String) -> Bool {
    code == Self.storeFailed && description.firstRange(of: words) != nil
  }

  /// Whether JetStream has refused, rather than said nothing.
  var isAnswer: Bool { code != 0 }
}

extension JSON {
  var sequence: UInt64 { UInt64(clamping: int ?? 0) }
}
