import Core
import JSON
import Streams

/// The reply to an `http` source, as it comes in.
struct Reply {
  enum Expectation: String, CaseIterable {
    case text, json
  }

  private let expectation: Expectation?
  private let limits: Limits
  private var status = 0
  private var headers = JSON.Object()
  private var body: [UInt8] = []

  init(expecting expectation: Expectation?, limits: Limits) {
    self.expectation = expectation
    self.limits = limits
  }

  var footprint: Int { body.capacity }

  /// Returns the value to emit, once the reply has ended.
  mutating func receive(_ event: OutboundEvent) throws(StreamError) -> Payload? {
    switch event {
    case .head(let status, let fields):
      guard expectation == nil || (200..<300).contains(status) else { throw .status(status) }
      self.status = status
      for (name, value) in fields {
        headers[name] = .string(headers[name]?.string.map { "\($0), \(value)" } ?? value)
      }
    case .body(let bytes):
      guard bytes.count <= limits.value - body.count else { throw tooLarge }
      body += bytes
    case .end: return try payload()
    case .interruption(let error), .failure(let error): throw error
    }
    return nil
  }

  private var tooLarge: StreamError { .tooLarge("The reply", for: limits) }

  private func payload() throws(StreamError) -> Payload {
    guard expectation != .json else { return try decodedBody() }
    let text = JSON.string(String(utf8: body))
    let value: JSON =
      expectation == .text
      ? text : ["status": JSON(status), "headers": .object(headers), "body": text]
    guard let payload = Payload(value, within: limits) else { throw tooLarge }
    return payload
  }

  private func decodedBody() throws(StreamError) -> Payload {
    do {
      return Payload(minified: try Minifier.single(body[...], maxDepth: limits.jsonDepth))
    } catch {
      throw StreamError(
        code: "decode", message: "At line \(error.line), column \(error.column): \(error.message)")
    }
  }
}

extension StreamError {
  /// For a reply whose status is not the one that was wanted.
  static func status(_ status: Int) -> Self {
    Self(normalizing: ["code": "status", "status": JSON(status)])
  }
}
