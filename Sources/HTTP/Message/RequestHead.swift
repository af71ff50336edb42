import Core

/// A request's line and headers, as ranges of the bytes that they arrived in.
///
/// It is an object because it is large, and is handed around. Nothing changes once it is parsed.
@usableFromInline
package final class RequestHead: @unchecked Sendable {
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
  let fieldsRange: Range<Int>
  /// The two headers that every publish is asked for.
  var hostRange: Range<Int>?
  var contentTypeRange: Range<Int>?
  /// A bit for each header's name, since most that are asked for are not there.
  @usableFromInline var names: UInt64 = 0

  package internal(set) var framing = Framing.length(0)
  var keepsAlive = true
  var expectsContinue = false

  init(
    bytes: [UInt8], method: Method, pathRange: Range<Int>, queryRange: Range<Int>, isHTTP10: Bool,
    fieldsRange: Range<Int>
  ) {
    (self.bytes, self.method, self.isHTTP10) = (bytes, method, isHTTP10)
    (self.pathRange, self.queryRange, self.fieldsRange) = (pathRange, queryRange, fieldsRange)
  }

  /// Still percent-encoded. It starts with a slash, unless it is the `*` of `OPTIONS`.
  package var path: ArraySlice<UInt8> { @inline(__always) get { bytes[pathRange] } }
  package var hasQuery: Bool { !queryRange.isEmpty }
  package var query: Query { hasQuery ? Query(bytes[queryRange]) : Query() }
  package var host: ArraySlice<UInt8>? { hostRange.map { bytes[$0] } }
  package var contentType: ArraySlice<UInt8>? { contentTypeRange.map { bytes[$0] } }

  /// The value of the first header with this lower-case name.
  @inlinable package subscript(header name: StaticString) -> ArraySlice<UInt8>? {
    @inline(__always) get {
      names & Self.bit(ofName: name.utf8Start[0], length: name.utf8CodeUnitCount) == 0
        ? nil : value(of: name)
    }
  }

  /// The values of all headers with this lower-case name, joined with commas.
  package func list(header name: StaticString) -> ArraySlice<UInt8>? {
    guard self[header: name] != nil else { return nil }
    let values = headers.filter { $0.name.lowercased() == name.description }.map(\.value)
    return ArraySlice(values.joined(separator: ", ").utf8)
  }

  package var headers: [(name: String, value: String)] {
    var headers: [(String, String)] = []
    let bytes = bytes
    var scanner = HeadScanner(bytes.span, in: fieldsRange)
    while case .field(let name, let value) = scanner.nextLine() {
      headers.append((String(utf8: bytes[name]), String(utf8: bytes[value])))
    }
    return headers
  }

  @inlinable static func bit(ofName firstByte: UInt8, length: Int) -> UInt64 {
    1 &<< (length &* 7 &+ Int(firstByte | 0x20))
  }

  @usableFromInline @inline(never)
  func value(of wanted: StaticString) -> ArraySlice<UInt8>? {
    let bytes = bytes
    var scanner = HeadScanner(bytes.span, in: fieldsRange)
    while case .field(let name, let value) = scanner.nextLine() {
      if scanner[name].matches(wanted) { return bytes[value] }
    }
    return nil
  }
}
