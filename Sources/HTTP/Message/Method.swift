import Core

package enum Method: String, CaseIterable, Sendable {
  case get = "GET"
  case head = "HEAD"
  case post = "POST"
  case put = "PUT"
  case delete = "DELETE"
  case options = "OPTIONS"
  /// Any that Weir has no use for.
  case other = ""

  init(_ token: Span<UInt8>) {
    self =
      if token == "POST" { .post } else if token == "GET" { .get } else {
        Self(rawValue: token.withUnsafeBufferPointer { String(utf8: $0) }) ?? .other
      }
  }
}
