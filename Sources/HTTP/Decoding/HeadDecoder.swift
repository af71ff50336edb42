import Core

/// Finds a request's head in bytes that arrive in pieces, looking at each byte once.
struct HeadDecoder {
  /// How much of the input is known to hold no blank line.
  private var scanned = 0

  /// Takes a whole head off the front of the input, or returns `nil` until there is one.
  mutating func decode(_ input: inout InputBuffer, limit: Int) throws(HTTPFault) -> RequestHead? {
    // Old clients send a line break after a body (RFC 9112, 2.2).
    while scanned == 0, let first = input.unread.first, first == .cr || first == .lf {
      input.skip(1)
    }
    let unread = input.unread
    if let first = unread.first, !first.isToken {
      let isTLS = first == 0x16
      throw .malformed(
        isTLS
          ? "this port speaks plain HTTP, so use http:// and not https://"
          : "it does not start with a method")
    }
    let window = unread.prefix(limit)
    guard let length = Self.lengthOfHead(in: window, from: scanned) else {
      guard unread.count <= limit else { throw .headTooLarge(limit: limit) }
      scanned = max(0, window.count - 2)
      return nil
    }
    scanned = 0
    defer { input.skip(length) }
    return try RequestHead(parsing: input.bytes, in: unread.startIndex..<unread.startIndex + length)
  }

  /// The head ends at its first empty line. A bare LF ends a line too, for people who type requests.
  private static func lengthOfHead(in bytes: ArraySlice<UInt8>, from start: Int) -> Int? {
    let bytes = bytes.span
    var from = start
    while let index = bytes.firstIndex(of: .lf, from: from) {
      from = index + 1
      if index + 1 < bytes.count, bytes[index + 1] == .lf { return index + 2 }
      if index + 2 < bytes.count, bytes[index + 1] == .cr, bytes[index + 2] == .lf {
        return index + 3
      }
    }
    return nil
  }
}
