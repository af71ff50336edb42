import Core
import HTTP

/// A request's head, and what it says about the framing of the body and about the connection.
///
/// Parsing is strict wherever two readers could disagree about where a request ends, since such a
/// disagreement between Weir and a proxy would let a client smuggle a request past the proxy.
struct ParsedHead {
  let head: RequestHead
  let framing: BodyFraming
  /// An HTTP/1.0 client knows neither chunks nor `100 Continue`.
  let isHTTP10: Bool
  let keepsAlive: Bool
  let expectsContinue: Bool

  /// Parses `bytes[range]`, which ends with the head's empty line.
  init(parsing bytes: [UInt8], in range: Range<Int>) throws(HTTPError) {
    var scanner = HeadScanner(bytes.span, in: range)
    let line = try RequestLine(from: &scanner, over: bytes)
    let fieldsRange = scanner.index..<range.upperBound
    var fields = FieldSummary(isHTTP10: line.isHTTP10)
    try fields.read(from: &scanner, over: bytes)

    head = RequestHead(
      method: line.method, bytes: bytes, path: line.path, query: line.query, fields: fieldsRange,
      index: fields.index)
    framing = fields.isChunked ? .chunked : .length(fields.contentLength ?? 0)
    isHTTP10 = line.isHTTP10
    keepsAlive = !fields.asksToClose && (fields.asksToKeepAlive || !line.isHTTP10)
    expectsContinue = fields.expectsContinue
  }
}

/// The first line of a request.
private struct RequestLine {
  let method: Method
  let path: Range<Int>
  let query: Range<Int>
  let isHTTP10: Bool

  @inline(always)
  init(from scanner: inout HeadScanner, over bytes: [UInt8]) throws(HTTPError) {
    let token = scanner.takeToken()
    let hasTarget = scanner.skip(UInt8(ascii: " "))
    let target = scanner.takeLanes(until: { $0.areUpTo(" ") .| $0.are("\u{7f}") .| $0.are("?") })
    _ = scanner.skip(UInt8(ascii: "?"))
    query = scanner.takeLanes(until: { $0.areUpTo(" ") .| $0.are("\u{7f}") })
    let hasVersion = scanner.skip(UInt8(ascii: " "))
    let version = scanner.takeFieldContent()
    isHTTP10 = scanner[version] == "HTTP/1.0"
    let isKnownVersion = isHTTP10 || scanner[version] == "HTTP/1.1"
    guard hasTarget, hasVersion, isKnownVersion, scanner.skipLineEnd() else {
      throw .malformed(
        scanner[version] == "HTTP/2.0"
          ? "HTTP/2 is chosen by ALPN, or by its preface at the start of a plain connection"
          : "line 1 is not METHOD /path HTTP/1.1, with any space in the path written as %20")
    }
    method = Method(scanner[token])
    let isPath =
      (!target.isEmpty && bytes[target.lowerBound] == UInt8(ascii: "/"))
      || (scanner[target] == "*" && scanner[token] == "OPTIONS")
    path = isPath ? target : try Self.path(inURL: bytes[target])
  }

  /// A proxy may send an absolute URL as the target. Only its path matters.
  private static func path(inURL url: ArraySlice<UInt8>) throws(HTTPError) -> Range<Int> {
    let slash = UInt8(ascii: "/")
    let path = url.drop { $0 != slash }.dropFirst(2).drop { $0 != slash }
    guard url.prefix(7).matches("http://") || url.prefix(8).matches("https://"), !path.isEmpty
    else {
      throw .malformed("the path on line 1 does not start with /")
    }
    return path.indices
  }
}

/// Validates a request's header fields, and gathers what they say about the message and its connection.
private struct FieldSummary {
  private(set) var index = FieldIndex()
  private(set) var contentLength: Int?
  private(set) var isChunked = false
  private(set) var asksToClose = false
  private(set) var asksToKeepAlive = false
  private(set) var expectsContinue = false
  private var hostCount = 0
  private let isHTTP10: Bool

  init(isHTTP10: Bool) { self.isHTTP10 = isHTTP10 }

  @inline(always)
  mutating func read(from scanner: inout HeadScanner, over bytes: [UInt8]) throws(HTTPError) {
    for lineNumber in 2... {
      switch scanner.nextLine() {
      case .field(let name, let value):
        index.add(name: scanner[name], valueAt: value)
        try interpret(name: scanner[name], value: scanner[value]) { bytes[value].lists($0) }
      case .badName:
        throw .malformed("line \(lineNumber) is not Name: value, with no space before the colon")
      case .badValue:
        throw .malformed("the header on line \(lineNumber) has a control character")
      case .end:
        return try checkConsistency()
      }
    }
  }

  @inline(always)
  private mutating func interpret(
    name: Span<UInt8>, value: Span<UInt8>, valueLists: (StaticString) -> Bool
  ) throws(HTTPError) {
    if name.matches("content-length") {
      guard let length = value.withUnsafeBufferPointer({ Int(digits: $0) }),
        length == contentLength ?? length
      else {
        throw .malformed("Content-Length is not one whole number")
      }
      contentLength = length
    } else if name.matches("host") {
      hostCount += 1
    } else if name.matches("transfer-encoding") {
      guard value.matches("chunked"), !isChunked, !isHTTP10 else {
        throw .malformed("Transfer-Encoding can only be chunked, once, in HTTP/1.1")
      }
      isChunked = true
    } else if name.matches("connection") {
      // Nearly every client sends just `keep-alive`, which needs no splitting.
      let isKeepAlive = value.matches("keep-alive")
      if !isKeepAlive, valueLists("close") { asksToClose = true }
      if isKeepAlive || valueLists("keep-alive") { asksToKeepAlive = true }
    } else if name.matches("expect") {
      expectsContinue = !isHTTP10 && value.matches("100-continue")
    }
  }

  private func checkConsistency() throws(HTTPError) {
    guard contentLength == nil || !isChunked else {
      throw .malformed("it has both Content-Length and Transfer-Encoding")
    }
    guard hostCount == 1 || (hostCount == 0 && isHTTP10) else {
      throw .malformed("it needs exactly one Host header")
    }
  }
}
