import Core
import JSON
import Streams

/// A request to a route of the server.
struct Request {
  var method = "POST"
  let path: String
  var query: [(key: String, value: String)] = []
  var headers: [OutboundHeader] = []
  var body: [UInt8]?

  func outbound(to server: ServerOptions) -> OutboundRequest {
    let pairs = query.map { "\(Self.escaped($0.key))=\(Self.escaped($0.value))" }
    var request = OutboundRequest(
      url: server.url + path + (pairs.isEmpty ? "" : "?" + pairs.joined(separator: "&")))
    request.method = method
    request.headers = headers + (server.token.map { [("Authorization", "Bearer \($0)")] } ?? [])
    request.body = body
    return request
  }

  private static func escaped(_ text: String) -> String { text.utf8.percentEncoded(keeping: "-._") }
}

/// A response. That of a stream has no body here, since it is read in pieces.
struct Reply {
  let status: Int
  let headers: [OutboundHeader]
  var body: [UInt8] = []

  subscript(header name: String) -> String? { headers.first { $0.name == name }?.value }

  /// The body, or `nil` if it is not JSON.
  var json: JSON? { try? JSON(parsing: body[...], maxDepth: Limits.deepestJSON) }
}
