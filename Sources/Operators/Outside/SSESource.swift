import JSON
import Signals
import Streams

struct SSESource: Source {
  static let entry = Entry(
    "sse",
    takes: .valueOrObject([
      RequestTemplate.url, RequestTemplate.method, RequestTemplate.headers, RequestTemplate.body,
      reconnects, expectation, envelope,
    ]),
    summary:
      "Emits the data of a remote event stream. A GET reconnects. A simulation has no remote. "
      + "The url or a header's value may be a secret.",
    example: Example(["sse": "https://feed.example/prices"], emits: "fail:network"))

  private static let reconnects = Member(optional: "reconnect", .boolean)
  private static let expectation = Member(optional: "expect", Kind<Expectation>.choice)
  private static let envelope = Member("envelope", .boolean, default: false)

  private let template: RequestTemplate
  private let reconnects: Bool
  private let format: RemoteEvents.Format

  static var definingMembers: [String] { [RequestTemplate.url.name] }

  init(_ operands: Operands) throws(DefinitionError) {
    template = try RequestTemplate(operands)
    reconnects = try operands.read(Self.reconnects) ?? (template.method == "GET")
    format = RemoteEvents.Format(
      expectation: try operands.read(Self.expectation),
      isEnveloped: try operands.read(Self.envelope))
  }

  func subscribe(in scope: Scope, context: Context) throws(StreamError) -> any Operator {
    var request = try template.request(in: scope)
    request.isStream = true
    request.defaultHeaders += [("Accept", "text/event-stream"), ("Cache-Control", "no-cache")]
    return RunningSSESource(request, reconnects: reconnects, format: format, in: context)
  }
}
