package enum Method: String, CaseIterable, Sendable {
  case get = "GET"
  case head = "HEAD"
  case post = "POST"
  case put = "PUT"
  case delete = "DELETE"
  case options = "OPTIONS"
  /// Any that Weir has no use for.
  case other = ""

  init(_ token: ArraySlice<UInt8>) {
    self =
      if token == "POST" { .post } else if token == "GET" { .get } else {
        Self(rawValue: String(decoding: token, as: UTF8.self)) ?? .other
      }
  }
}
