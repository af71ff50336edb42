import Core

extension RequestHead {
  /// Reads a head that ends with its empty line. It is strict wherever two readers could disagree
  /// about where a request ends.
  convenience init(parsing bytes: [UInt8], in range: Range<Int>) throws(HTTPFault) {
    var scanner = HeadScanner(bytes.span, in: range)
    let method = scanner.takeToken()
    let hasTarget = scanner.skip(UInt8(ascii: " "))
    let beforeQuery = scanner.takeLanes(until: {
      $0.areUpTo(" ") .| $0.are("\u{7f}") .| $0.are("?")
    })
    _ = scanner.skip(UInt8(ascii: "?"))
    let query = scanner.takeLanes(until: { $0.areUpTo(" ") .| $0.are("\u{7f}") })
    let hasVersion = scanner.skip(UInt8(ascii: " "))
    let version = scanner.takeFieldContent()
    let isHTTP10 = scanner[version] == "HTTP/1.0"
    guard hasTarget, hasVersion, isHTTP10 || scanner[version] == "HTTP/1.1", scanner.skipLineEnd()
    else {
      throw .malformed(
        scanner[version] == "HTTP/2.0"
          ? "Weir speaks HTTP/1.1, and HTTP/2 only through a proxy"
          : "line 1 is not METHOD /path HTTP/1.1, with any space in the path written as %20")
    }
    let isPath =
      (!beforeQuery.isEmpty && bytes[beforeQuery.lowerBound] == UInt8(ascii: "/"))
      || (scanner[beforeQuery] == "*" && scanner[method] == "OPTIONS")
    self.init(
      bytes: bytes, method: Method(scanner[method]),
      pathRange: isPath ? beforeQuery : try Self.path(inURL: bytes[beforeQuery]), queryRange: query,
      isHTTP10: isHTTP10, fieldsRange: scanner.index..<range.upperBound)
    try readFields(from: scanner)
  }

  /// A proxy's absolute URL counts for its path.
  private static func path(inURL url: ArraySlice<UInt8>) throws(HTTPFault) -> Range<Int> {
    let slash = UInt8(ascii: "/")
    let path = url.drop { $0 != slash }.dropFirst(2).drop { $0 != slash }
    guard url.prefix(7).matches("http://") || url.prefix(8).matches("https://"), !path.isEmpty
    else {
      throw .malformed("the path on line 1 does not start with /")
    }
    return path.indices
  }

  @inline(always)
  private func readFields(from scanner: consuming HeadScanner) throws(HTTPFault) {
    var summary = FieldSummary()
    for number in 2... {
      switch scanner.nextLine() {
      case .field(let name, let value):
        names |= Self.bit(ofName: scanner[name][0], length: name.count)
        try interpret(scanner[name], as: scanner[value], at: value, into: &summary)
      case .badName:
        throw .malformed("line \(number) is not Name: value, with no space before the colon")
      case .badValue:
        throw .malformed("the header on line \(number) has a control character")
      case .end:
        return try conclude(summary)
      }
    }
  }

  @inline(always)
  private func interpret(
    _ name: Span<UInt8>, as value: Span<UInt8>, at range: Range<Int>,
    into summary: inout FieldSummary
  ) throws(HTTPFault) {
    if name.matches("content-length") {
      guard let stated = value.withUnsafeBufferPointer({ Int(digits: $0) }),
        stated == summary.length ?? stated
      else {
        throw .malformed("Content-Length is not one whole number")
      }
      summary.length = stated
    } else if name.matches("host") {
      (hostRange, summary.hosts) = (range, summary.hosts + 1)
    } else if name.matches("content-type") {
      contentTypeRange = contentTypeRange ?? range
    } else if name.matches("transfer-encoding") {
      guard value.matches("chunked"), !summary.isChunked, !isHTTP10 else {
        throw .malformed("Transfer-Encoding can only be chunked, once, in HTTP/1.1")
      }
      summary.isChunked = true
    } else if name.matches("connection") {
      let isKeepAlive = value.matches("keep-alive")
      if !isKeepAlive, bytes[range].lists("close") { summary.asksToClose = true }
      if isKeepAlive || bytes[range].lists("keep-alive") { summary.asksToStay = true }
    } else if name.matches("expect") {
      expectsContinue = !isHTTP10 && value.matches("100-continue")
    }
  }

  private func conclude(_ summary: FieldSummary) throws(HTTPFault) {
    guard summary.length == nil || !summary.isChunked else {
      throw .malformed("it has both Content-Length and Transfer-Encoding")
    }
    guard summary.hosts == 1 || (summary.hosts == 0 && isHTTP10) else {
      throw .malformed("it needs exactly one Host header")
    }
    framing = summary.isChunked ? .chunked : .length(summary.length ?? 0)
    keepsAlive = !summary.asksToClose && (summary.asksToStay || !isHTTP10)
  }
}

/// What the headers say about the message and its connection.
private struct FieldSummary {
  var length: Int?
  var isChunked = false
  var hosts = 0
  var (asksToClose, asksToStay) = (false, false)
}
