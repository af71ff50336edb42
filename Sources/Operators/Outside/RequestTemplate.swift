import JSON
import Secrets
import Signals
import Streams

/// The members that `http` and `sse` have in common, from which each makes its request.
struct RequestTemplate {
  enum Target {
    case url(Computed<String>)
    case secret(SecretReference)
  }

  struct Headers {
    let plain: Computed<[OutboundHeader]>
    var secret: [(name: String, reference: SecretReference)] = []
  }

  static let url = Member("url", .url)
  static let method = Member("method", .method, default: "GET")
  static let headers = Member("headers", .headers, default: [:])
  static let body = Member(optional: "body", .value)

  let method: String
  private let url: Target
  private let headers: Headers
  private let body: Computed<Payload>?

  init(_ operands: Operands) throws(DefinitionError) {
    url = try operands.read(Self.url)
    method = try operands.read(Self.method)
    headers = try operands.read(Self.headers)
    body = try operands.read(Self.body)
  }

  func request(in scope: Scope) throws(StreamError) -> OutboundRequest {
    var request = OutboundRequest(url: "")
    switch url {
    case .url(let url): request.url = try url.value(in: scope)
    case .secret(let reference): request.secretURL = reference
    }
    request.method = method
    request.headers = try headers.plain.value(in: scope)
    request.secretHeaders = headers.secret
    if let body = try body?.value(in: scope) {
      let text = body.value.string
      request.body = text.map { Array($0.utf8) } ?? body.encoded
      let type = text == nil ? "application/json" : "text/plain; charset=utf-8"
      request.defaultHeaders = [("Content-Type", type)]
    }
    return request
  }
}
