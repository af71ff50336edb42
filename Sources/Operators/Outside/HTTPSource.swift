import Core
import JSON
import Streams

struct HTTPSource: Source {
  static let entry = Entry(
    "http", takes: .valueOrObject([url, method, headers, body, timeout, expectation]),
    summary:
      "Makes a request and emits the reply: its status, headers and body, or the body alone.",
    example: Example(
      ["http": ["url": "https://api.example/stock", "expect": "json"]], emits: "@80 [3,5] finish",
      with: ["http": ["https://api.example/stock": [["after": 80, "body": [3, 5]]]]]))

  private static let url = Member("url", .url)
  private static let method = Member("method", .method, default: "GET")
  private static let headers = Member("headers", .headers, default: [:])
  private static let body = Member(optional: "body", .value)
  private static let timeout = Member("timeout", .duration, default: "30s")
  private static let expectation = Member(optional: "expect", Kind<Reply.Expectation>.choice)

  private let url: Computed<String>
  private let method: String
  private let headers: Computed<[OutboundHeader]>
  private let body: Computed<Payload>?
  private let timeout: Computed<Interval>
  private let expectation: Reply.Expectation?

  init(_ operands: Operands) throws(DefinitionError) {
    url = try operands.read(Self.url)
    method = try operands.read(Self.method)
    headers = try operands.read(Self.headers)
    body = try operands.read(Self.body)
    timeout = try operands.read(Self.timeout)
    expectation = try operands.read(Self.expectation)
  }

  func subscribe(in scope: Scope, context: Context) throws(StreamError) -> any Operator {
    var request = OutboundRequest(url: try url.value(in: scope))
    request.method = method
    request.headers = try headers.value(in: scope)
    if let body = try body?.value(in: scope) {
      let text = body.value.string
      request.body = text.map { Array($0.utf8) } ?? body.encoded
      let type = text == nil ? "application/json" : "text/plain; charset=utf-8"
      request.defaultHeaders = [("Content-Type", type)]
    }
    return Fetching(
      request, within: try timeout.value(in: scope), expecting: expectation, in: context)
  }
}
