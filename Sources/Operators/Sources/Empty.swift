import JSON
import Signals
import Streams

struct Empty: Source {
  static let entry = Entry(
    "empty", takes: .nothing,
    summary: "Finishes at once.",
    example: Example("empty", emits: "finish"))

  init(_ operands: Operands) {}

  func subscribe(in scope: Scope, context: Context) throws(StreamError) -> any Operator {
    try Playback(.constant([]), in: scope, context: context)
  }
}
