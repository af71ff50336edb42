import JSON
import Streams

struct SSESource: Source {
  static let entry = Entry(
    "sse", takes: .valueOrObject([url, headers]),
    summary: "Emits the data of a remote event stream, and reconnects. A simulation has no remote.",
    example: Example(["sse": "https://feed.example/prices"], emits: "fail:network"))

  private static let url = Member("url", .url)
  private static let headers = Member("headers", .headers, default: [:])

  private let url: Computed<String>
  private let headers: Computed<[OutboundHeader]>

  static var definingMembers: [String] { [Self.url.name] }

  init(_ operands: Operands) throws(DefinitionError) {
    url = try operands.read(Self.url)
    headers = try operands.read(Self.headers)
  }

  func subscribe(in scope: Scope, context: Context) throws(StreamError) -> any Operator {
    var request = OutboundRequest(url: try url.value(in: scope))
    request.isStream = true
    request.headers = try headers.value(in: scope)
    request.defaultHeaders = [("Accept", "text/event-stream"), ("Cache-Control", "no-cache")]
    return Listening(request, in: context)
  }
}
