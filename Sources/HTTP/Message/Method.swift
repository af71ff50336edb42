import Core

/// A request's method.
package enum Method: String, CaseIterable, Sendable {
  case get = "GET"
  case head = "HEAD"
  case post = "POST"
  case put = "PUT"
  case delete = "DELETE"
  case options = "OPTIONS"
  /// Any method that no route of Weir takes.
  case other = ""

  package init(_ token: Span<UInt8>) {
    // The two common methods are recognised without making a string.
    if token == "POST" {
      self = .post
    } else if token == "GET" {
      self = .get
    } else {
      self = Self(rawValue: token.withUnsafeBufferPointer { String(utf8: $0) }) ?? .other
    }
  }
}
