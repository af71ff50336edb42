import Core
import Glibc

/// An IPv4 or IPv6 address with a port.
package struct Address {
  private var storage = sockaddr_storage()
  private var length = socklen_t(MemoryLayout<sockaddr_storage>.size)

  /// Resolves a name or a literal address, which may be in brackets. The lookup blocks the thread,
  /// so this is for start-up only.
  package init(host: String, port: Int) throws(SystemError) {
    let bare = host.first == "[" && host.last == "]" ? String(host.dropFirst().dropLast()) : host
    var hints = addrinfo()
    hints.ai_socktype = Int32(SOCK_STREAM.rawValue)
    var list: UnsafeMutablePointer<addrinfo>?
    let code = getaddrinfo(bare, String(port), &hints, &list)
    guard code == 0, let list else {
      throw SystemError(
        "cannot find the host \(host.quoted): \(String(cString: gai_strerror(code)))")
    }
    defer { freeaddrinfo(list) }
    // IPv4 is preferred, because more clients reach a name such as localhost that way.
    let all = sequence(first: list.pointee) { $0.ai_next?.pointee }
    let chosen = all.first { $0.ai_family == AF_INET } ?? list.pointee
    length = chosen.ai_addrlen
    memcpy(&storage, chosen.ai_addr, Int(length))
  }

  /// The address that a socket is bound to.
  init(of descriptor: Int32) {
    var length = length
    withUnsafeMutablePointer(to: &storage) {
      $0.withMemoryRebound(to: sockaddr.self, capacity: 1) {
        _ = getsockname(descriptor, $0, &length)
      }
    }
    self.length = length
  }

  var family: Int32 { Int32(storage.ss_family) }

  /// The numeric host as a URL has it, which is in brackets for IPv6.
  package var host: String { family == AF_INET6 ? "[\(numericName.host)]" : numericName.host }
  package var port: String { numericName.port }
  package var authority: String { "\(host):\(port)" }

  package var isLoopback: Bool {
    host.hasPrefix("127.") || host == "[::1]" || host.hasPrefix("[::ffff:127.")
  }

  func withSockaddr<Result>(_ body: (UnsafePointer<sockaddr>, socklen_t) -> Result) -> Result {
    withUnsafePointer(to: storage) {
      $0.withMemoryRebound(to: sockaddr.self, capacity: 1) { body($0, length) }
    }
  }

  private var numericName: (host: String, port: String) {
    var host = [CChar](repeating: 0, count: 128)
    var port = [CChar](repeating: 0, count: 8)
    _ = withSockaddr { getnameinfo($0, $1, &host, 128, &port, 8, NI_NUMERICHOST | NI_NUMERICSERV) }
    func text(_ buffer: [CChar]) -> String {
      String(utf8: buffer.prefix { $0 != 0 }.map { UInt8(bitPattern: $0) })
    }
    return (text(host), text(port))
  }
}
