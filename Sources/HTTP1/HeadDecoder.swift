import Core
import HTTP

/// Finds a request's head in bytes that arrive in pieces, looking at each byte once.
struct HeadDecoder {
  /// A head keeps its buffer for as long as its request lasts, so it is copied out of a larger one.
  private static let maxSharedBuffer = 16 << 10

  /// How much of the input is known to hold no blank line.
  private var scanned: UInt32 = 0
  private let isFirstHead: Bool

  init(isFirstHead: Bool = false) { self.isFirstHead = isFirstHead }

  /// Whether the client has opened the connection with HTTP/2's preface (RFC 9113, section 3.4).
  func findsHTTP2Preface(in input: InputBuffer) -> Bool {
    isFirstHead && input.bytes.span.extracting(first: 16) == "PRI * HTTP/2.0\r\n"
  }

  /// Takes a whole head off the front of the input, or returns `nil` until there is one.
  mutating func decode(_ input: inout InputBuffer, limit: Int) throws(HTTPError) -> ParsedHead? {
    guard !input.isEmpty else { return nil }
    // Old clients send a line break after a body (RFC 9112, 2.2).
    while scanned == 0, input.first == .cr || input.first == .lf { input.skip(1) }
    if let first = input.first, !first.isToken {
      // A TLS handshake begins with this byte.
      let isTLS = first == 0x16
      throw .malformed(
        isTLS
          ? "this port speaks plain HTTP, so use http:// and not https://"
          : "it does not start with a method")
    }
    let bytes = input.bytes
    let start = input.start
    let window = bytes.span.extracting(start..<start + min(input.count, limit))
    guard let length = Self.lengthOfHead(in: window, from: Int(scanned)) else {
      guard input.count <= limit else { throw .headTooLarge(limit: limit) }
      // The blank line may have begun in the last two bytes.
      scanned = UInt32(clamping: window.count - 2)
      return nil
    }
    scanned = 0
    input.skip(length)
    if start == 0, bytes.count > Self.maxSharedBuffer {
      return try ParsedHead(parsing: Array(bytes[..<length]), in: 0..<length)
    }
    return try ParsedHead(parsing: bytes, in: start..<start + length)
  }

  /// The head ends at its first empty line. A bare LF ends a line too, for people who type requests.
  private static func lengthOfHead(in bytes: Span<UInt8>, from start: Int) -> Int? {
    var from = start
    while from < bytes.count {
      let index = bytes.seek(from: from) { $0.are("\n") }
      from = index + 1
      if index + 1 < bytes.count, bytes[index + 1] == .lf { return index + 2 }
      if index + 2 < bytes.count, bytes[index + 1] == .cr, bytes[index + 2] == .lf {
        return index + 3
      }
    }
    return nil
  }
}
