import Core

/// A request's line and headers, as ranges of the bytes that they arrived in.
package struct RequestHead: Sendable {
  struct Field {
    let name: Range<Int>
    let value: Range<Int>
  }

  /// How the end of the body is found.
  package enum Framing: Equatable, Sendable {
    case length(Int)
    case chunked
  }

  let bytes: [UInt8]
  package let method: Method
  let pathRange: Range<Int>
  let queryRange: Range<Int>
  /// Such a client knows neither chunks nor `100 Continue`.
  let isHTTP10: Bool
  var fields: [Field] = []
  /// A bit for each length that a header's name has. Most that are asked for are not there.
  var nameLengths: UInt64 = 0

  package internal(set) var framing = Framing.length(0)
  var keepsAlive = true
  var expectsContinue = false

  /// Still percent-encoded. It starts with a slash.
  package var path: ArraySlice<UInt8> { bytes[pathRange] }
  package var query: Query { Query(bytes[queryRange]) }

  /// The value of the first header with this lower-case name.
  package subscript(header name: StaticString) -> ArraySlice<UInt8>? {
    nameLengths & (1 &<< name.utf8CodeUnitCount) == 0 ? nil : value(of: name)
  }

  @inline(never)
  private func value(of name: StaticString) -> ArraySlice<UInt8>? {
    let length = name.utf8CodeUnitCount
    for field in fields where field.name.upperBound &- field.name.lowerBound == length {
      if bytes[field.name].matches(name) { return bytes[field.value] }
    }
    return nil
  }

  package var headers: [(name: String, value: String)] {
    fields.map { (String(utf8: bytes[$0.name]), String(utf8: bytes[$0.value])) }
  }
}
