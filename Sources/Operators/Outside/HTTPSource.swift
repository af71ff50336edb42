import Core
import JSON
import Signals
import Streams

struct HTTPSource: Source {
  static let entry = Entry(
    "http",
    takes: .valueOrObject([
      RequestTemplate.url, RequestTemplate.method, RequestTemplate.headers, RequestTemplate.body,
      timeout, expectation,
    ]),
    summary:
      "Makes a request and emits the reply: its status, headers and body, or the body alone. "
      + "The url or a header's value may be a secret.",
    example: Example(
      ["http": ["url": "https://api.example/stock", "expect": "json"]], emits: "@80 [3,5] finish",
      with: ["http": ["https://api.example/stock": [["after": 80, "body": [3, 5]]]]]))

  private static let timeout = Member("timeout", .duration, default: "30s")
  private static let expectation = Member(optional: "expect", Kind<Expectation>.choice)

  private let template: RequestTemplate
  private let timeout: Computed<Interval>
  private let expectation: Expectation?

  init(_ operands: Operands) throws(DefinitionError) {
    template = try RequestTemplate(operands)
    timeout = try operands.read(Self.timeout)
    expectation = try operands.read(Self.expectation)
  }

  func subscribe(in scope: Scope, context: Context) throws(StreamError) -> any Operator {
    RunningHTTPSource(
      try template.request(in: scope), within: try timeout.value(in: scope), expecting: expectation,
      in: context)
  }
}
