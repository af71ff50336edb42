import CLibevent
import Glibc

/// A TCP client that blocks its thread, for command-line tools that have no event loop.
package enum BlockingClient {
  private static let timeoutSeconds = 3
  private static let maxReplyLength = 1024

  /// Connects, sends the request, and returns the start of what the server sends before it closes
  /// the connection.
  package static func send(_ request: [UInt8], to address: Address) throws -> [UInt8] {
    try withConnection(to: address) { descriptor in
      var reply = [UInt8](repeating: 0, count: maxReplyLength)
      guard Glibc.send(descriptor, request, request.count, Int32(MSG_NOSIGNAL)) >= 0,
        case let count = recv(descriptor, &reply, reply.count, Int32(MSG_WAITALL)), count >= 0
      else { throw SystemError(cannot: "reach \(address.authority)") }
      return Array(reply.prefix(count))
    }
  }

  /// Lends `body` a connected socket, on which each call times out after a few seconds.
  package static func withConnection<Result>(
    to address: Address, _ body: (_ descriptor: Int32) throws -> Result
  ) throws -> Result {
    let descriptor = socket(address.family, Int32(SOCK_STREAM.rawValue), 0)
    guard descriptor >= 0 else { throw SystemError(cannot: "reach \(address.authority)") }
    defer { close(descriptor) }
    var timeout = timeval(tv_sec: timeoutSeconds, tv_usec: 0)
    for option in [SO_RCVTIMEO, SO_SNDTIMEO] {
      setsockopt(descriptor, SOL_SOCKET, option, &timeout, socklen_t(MemoryLayout<timeval>.size))
    }
    guard address.withSockaddr({ connect(descriptor, $0, $1) }) == 0 else {
      throw SystemError(cannot: "reach \(address.authority)")
    }
    return try body(descriptor)
  }
}
