import Core
import Glibc
import Reactor
import TLS

/// Asks the local server whether it is ready, for a container that has no curl.
struct Health: Command {
  private struct NotReady: Error, CustomStringConvertible {
    let description: String
  }

  static let summary = "Usage: weir health [FLAG...]\n\nExits with 0 if the local server is ready."

  static var flags: [Flag<Self>] {
    [
      .value(
        "host", "HOST", \.host, "The address that it listens on (127.0.0.1)",
        expecting: "an address"
      ) { $0 },
      .number("port", \.port, in: 1...65535, "Its port (8080)"),
      .text(
        "tls-cert", "FILE", \.certificateFile, "Its certificate, if it speaks TLS",
        expecting: "a path"),
    ]
  }

  var host = "127.0.0.1"
  var port = 8080
  /// Only whether it is given matters.
  var certificateFile: String?

  func run() throws {
    let listensEverywhere = ["0.0.0.0", "::", "[::]"].contains(host)
    let address = try Address(host: listensEverywhere ? "127.0.0.1" : host, port: port)
    let request = "GET /readyz HTTP/1.0\r\nHost: \(address.authority)\r\n\r\n"
    let reply = try send(Array(request.utf8), to: address)
    let status = String(utf8: reply.prefix { $0 >= 32 })
    guard status.hasPrefix("HTTP/1.1 200") else {
      throw NotReady(description: "\(address.authority) is not ready: it answered \(status.quoted)")
    }
  }

  private func send(_ request: [UInt8], to address: Address) throws -> [UInt8] {
    guard certificateFile != nil else { return try BlockingClient.send(request, to: address) }
    // OpenSSL's write to a connection that the server has closed would raise this.
    signal(SIGPIPE, SIG_IGN)
    return try BlockingClient.withConnection(to: address) {
      try BlockingTLSClient.send(request, on: $0)
    }
  }
}
