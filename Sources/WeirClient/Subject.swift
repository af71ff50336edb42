import Foundation

extension Weir {
  /// A log of values on the server, to send to and to read.
  public struct Subject<Value>: Sendable {
    /// The subject's name.
    public let name: String
    let weir: Weir

    /// Finishes the subject. Its readers' loops end once they have taken what it holds.
    ///
    /// It is no error if the subject has completed already.
    public func finish() async throws {
      do {
        _ = try await weir.send(Request(.post, "subjects", name, "finish"), within: sendTimeout)
      } catch WeirError.refused(let problem) where problem.code == "completed" {
        // This is also the answer to a repeat, if the first answer was lost.
      }
    }

    private var sendTimeout: Duration { min(weir.sendTimeout, .seconds(8 * 60)) }
  }

  /// A stored pipeline, with its parameters.
  public struct Pipeline<Value>: Sendable {
    /// The pipeline's name.
    public let name: String
    /// Its parameters, each as it would be written in a URL.
    public let params: [String: String]
    let weir: Weir
  }
}

extension Weir.Subject where Value: Encodable {
  /// Publishes a value, and returns once the server has stored it.
  ///
  /// If the answer is lost, it tries again for ``Weir/sendTimeout`` under the same idempotency key,
  /// so the value is published once. It waits for as long as the subject is full.
  ///
  /// - Parameters:
  ///   - value: What to publish.
  ///   - idempotencyKey: Give one of your own if you may repeat the call yourself.
  /// - Returns: The value's event id.
  /// - Throws: ``WeirError/refused(_:)`` if the server will not take it. After a cancellation, or
  ///   when the time is up, the value may or may not have been published.
  @discardableResult
  public func send(_ value: Value, idempotencyKey: String? = nil) async throws -> String {
    try await publish(weir.encoder.encode(value), key: idempotencyKey)
  }

  /// Publishes several values in one request, all or none, as ``send(_:idempotencyKey:)`` does one.
  ///
  /// - Returns: The event id of the last, or `nil` if there were none.
  @discardableResult
  public func send(contentsOf values: some Sequence<Value>, idempotencyKey: String? = nil)
    async throws -> String?
  {
    var body = Data()
    for value in values {
      body += try weir.encoder.encode(value)
      body.append(UInt8(ascii: "\n"))
    }
    return body.isEmpty ? nil : try await publish(body, key: idempotencyKey)
  }

  private func publish(_ body: Data, key: String?) async throws -> String {
    var request = try Request(.post, "subjects", name)
    request.body = body
    request.headers["Content-Type"] = "application/x-ndjson"
    request.headers["Idempotency-Key"] = key ?? UUID().uuidString
    let reply = try await weir.send(request, within: sendTimeout)
    return try JSONDecoder().decode(Receipt.self, from: reply.body).id
  }
}

private struct Receipt: Decodable {
  let id: String
}
