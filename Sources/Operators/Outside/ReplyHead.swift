import Bodies
import Core
import JSON
import Signals
import Streams

/// The status and the headers of a remote's reply.
struct ReplyHead {
  let status: Int
  /// The names are in lower case, and the values of a repeated one are joined with commas.
  private(set) var headers = JSON.Object()

  init(status: Int, headers fields: [OutboundHeader]) {
    self.status = status
    for (name, value) in fields {
      headers[name] = .string(headers[name]?.string.map { "\($0), \(value)" } ?? value)
    }
  }

  var isEventStream: Bool { ContentType(self["content-type"]).isEventStream }

  func makeDecoder() throws(BodyError) -> ContentDecoder {
    ContentDecoder(
      try BodyEncoding(contentType: self["content-type"], contentEncoding: self["content-encoding"])
    )
  }

  /// The seconds that the remote asks a client to wait.
  func retryAfter(at now: Timestamp) -> Int? {
    guard let text = headers["retry-after"]?.string else { return nil }
    return Int(digits: text.utf8)
      ?? Timestamp(httpDate: text).map { max(0, Int(($0.seconds - now.seconds).rounded(.up))) }
  }

  private subscript(name: String) -> ArraySlice<UInt8>? {
    headers[name]?.string.map { ArraySlice($0.utf8) }
  }
}

/// The member `expect`: whether a remote's data is emitted as a string or parsed as JSON.
enum Expectation: String, CaseIterable {
  case text, json
}

extension Payload {
  /// Parses text that a remote has sent.
  init(parsing text: ArraySlice<UInt8>, within limits: Limits) throws(StreamError) {
    do {
      self.init(minified: try Minifier.single(text, maxDepth: limits.jsonDepth))
    } catch {
      throw StreamError(
        code: "decode", message: "At line \(error.line), column \(error.column): \(error.message)")
    }
  }
}

extension StreamError {
  init(undecodable error: BodyError) {
    self.init(code: "decode", message: "The reply cannot be decoded. \(error.message)")
  }
}
