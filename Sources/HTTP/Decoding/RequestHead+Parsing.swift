import Core

extension RequestHead {
  /// Reads a head that ends with its empty line. It is strict wherever two readers could disagree
  /// about where a request ends.
  init(parsing bytes: [UInt8], in range: Range<Int>) throws(HTTPFault) {
    var scanner = Scanner(bytes: bytes, index: range.lowerBound, end: range.upperBound)
    let method = scanner.take(while: \.isToken)
    let hasTarget = scanner.skip(UInt8(ascii: " "))
    let target = scanner.take { $0 > 32 && $0 != 127 }
    let hasVersion = scanner.skip(UInt8(ascii: " "))
    let version = bytes[scanner.take(while: \.isFieldContent)]
    let isHTTP10 = version == "HTTP/1.0"
    guard hasTarget, hasVersion, isHTTP10 || version == "HTTP/1.1", scanner.skipLineEnd() else {
      throw .malformed(
        version == "HTTP/2.0"
          ? "Weir speaks HTTP/1.1, and HTTP/2 only through a proxy"
          : "line 1 is not METHOD /path HTTP/1.1, with any space in the path written as %20")
    }
    let (path, query) = try Self.split(target: bytes[target])
    self.init(
      bytes: bytes, method: Method(bytes[method]), pathRange: path, queryRange: query,
      isHTTP10: isHTTP10)

    fields.reserveCapacity(8)
    while !scanner.skipLineEnd() {
      let name = scanner.take(while: \.isToken)
      guard !name.isEmpty, scanner.skip(UInt8(ascii: ":")) else {
        throw .malformed(
          "line \(fields.count + 2) is not Name: value, with no space before the colon")
      }
      _ = scanner.take(while: \.isBlank)
      var value = scanner.take(while: \.isFieldContent)
      while let last = value.last, bytes[last].isBlank { value = value.lowerBound..<last }
      guard scanner.skipLineEnd() else {
        throw .malformed("the header on line \(fields.count + 2) has a control character")
      }
      fields.append(Field(name: name, value: value))
      nameLengths |= 1 &<< name.count
    }
    try interpretFields()
  }

  /// A proxy's absolute URL counts for its path and query.
  private static func split(target: ArraySlice<UInt8>) throws(HTTPFault) -> (Range<Int>, Range<Int>)
  {
    let slash = UInt8(ascii: "/")
    var rest = target
    if rest.first != slash, rest.prefix(7).matches("http://") || rest.prefix(8).matches("https://")
    {
      rest = rest.drop { $0 != slash }.dropFirst(2).drop { $0 != slash }
    }
    guard rest.first == slash else { throw .malformed("the path on line 1 does not start with /") }
    let mark = rest.firstIndex(of: UInt8(ascii: "?")) ?? rest.endIndex
    return (rest.startIndex..<mark, min(mark + 1, rest.endIndex)..<rest.endIndex)
  }

  private mutating func interpretFields() throws(HTTPFault) {
    var (length, isChunked, hosts) = (Int?.none, false, 0)
    var (asksToClose, asksToStay) = (false, false)
    for field in fields {
      let (name, value) = (bytes[field.name], bytes[field.value])
      if name.matches("content-length") {
        guard let stated = Int(digits: value), stated == length ?? stated else {
          throw .malformed("Content-Length is not one whole number")
        }
        length = stated
      } else if name.matches("host") {
        hosts += 1
      } else if name.matches("transfer-encoding") {
        guard value.matches("chunked"), !isChunked, !isHTTP10 else {
          throw .malformed("Transfer-Encoding can only be chunked, once, in HTTP/1.1")
        }
        isChunked = true
      } else if name.matches("connection") {
        asksToClose = asksToClose || value.lists("close")
        asksToStay = asksToStay || value.lists("keep-alive")
      } else if name.matches("expect") {
        expectsContinue = !isHTTP10 && value.matches("100-continue")
      }
    }
    guard length == nil || !isChunked else {
      throw .malformed("it has both Content-Length and Transfer-Encoding")
    }
    guard hosts == 1 || (hosts == 0 && isHTTP10) else {
      throw .malformed("it needs exactly one Host header")
    }
    framing = isChunked ? .chunked : .length(length ?? 0)
    keepsAlive = !asksToClose && (asksToStay || !isHTTP10)
  }
}

private struct Scanner {
  let bytes: [UInt8]
  var index: Int
  let end: Int

  @inline(__always)
  mutating func take(while test: (UInt8) -> Bool) -> Range<Int> {
    var next = index
    bytes.withUnsafeBufferPointer { [end = min(end, bytes.count)] bytes in
      while next < end, test(bytes[next]) { next &+= 1 }
    }
    defer { index = next }
    return index..<next
  }

  mutating func skip(_ byte: UInt8) -> Bool {
    guard index < end, bytes[index] == byte else { return false }
    index += 1
    return true
  }

  @inline(__always)
  mutating func skipLineEnd() -> Bool {
    if index + 1 < end, bytes[index] == .cr, bytes[index + 1] == .lf { index += 1 }
    return skip(.lf)
  }
}
