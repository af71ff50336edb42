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

  /// Whether it names this machine in a way that no DNS server can change.
  var isLoopback: Bool {
    let bytes = text.span
    var end = bytes.count
    while end > 0, bytes[end - 1].isDigit { end -= 1 }
    end = end > 0 && bytes[end - 1] == UInt8(ascii: ":") ? end - 1 : bytes.count
    if text.prefix(4) == "127." {
      return (0..<end).allSatisfy { bytes[$0].isDigit || bytes[$0] == UInt8(ascii: ".") }
    }
    let host = text.prefix(end)
    return host.matches("localhost") || host == "[::1]" || host.suffix(10).matches(".localhost")
  }

  static func == (lhs: Self, rhs: Self) -> Bool {
    lhs.text.elementsEqual(rhs.text) { $0.lowercased == $1.lowercased }
  }
}
