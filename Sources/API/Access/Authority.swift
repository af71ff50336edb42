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
    var host = text
    while host.last?.isDigit == true { host = host.dropLast() }
    host = host.last == UInt8(ascii: ":") ? host.dropLast() : text
    if host.prefix(4) == "127." { return host.allSatisfy { $0.isDigit || $0 == UInt8(ascii: ".") } }
    return host.matches("localhost") || host == "[::1]" || host.suffix(10).matches(".localhost")
  }

  static func == (lhs: Self, rhs: Self) -> Bool {
    lhs.text.elementsEqual(rhs.text) { $0.lowercased == $1.lowercased }
  }
}
