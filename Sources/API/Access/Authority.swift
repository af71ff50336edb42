import Core
import HTTP

/// A host and perhaps a port, as in a `Host` header.
struct Authority: Equatable {
  private let text: ArraySlice<UInt8>

  init(_ text: ArraySlice<UInt8>) { self.text = text }

  init?(ofOrigin origin: ArraySlice<UInt8>) {
    if origin.prefix(7).matches("http://") {
      text = origin.dropFirst(7)
    } else if origin.prefix(8).matches("https://") {
      text = origin.dropFirst(8)
    } else {
      return nil
    }
  }

  /// Whether the host names this machine in a way that no DNS server can change.
  var isLoopback: Bool {
    let bytes = text.span
    // The host ends before the port, if there is one.
    var end = bytes.count
    while end > 0, bytes[end - 1].isDigit { end -= 1 }
    end = end > 0 && bytes[end - 1] == UInt8(ascii: ":") ? end - 1 : bytes.count
    let host = bytes.extracting(first: end)
    if host == "127.0.0.1" || host.matches("localhost") || host == "[::1]" { return true }
    guard host.extracting(first: 4) == "127." else {
      return host.extracting(last: 10).matches(".localhost")
    }
    return text.prefix(end).allSatisfy { $0.isDigit || $0 == UInt8(ascii: ".") }
  }

  static func == (lhs: Self, rhs: Self) -> Bool {
    lhs.text.elementsEqual(rhs.text) { $0.lowercased == $1.lowercased }
  }
}
