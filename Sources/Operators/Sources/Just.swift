import JSON
import Signals
import Streams

struct Just: Source {
  static let entry = Entry(
    "just", takes: .value(value),
    summary: "Emits one value, then finishes.",
    example: Example(["just": "hello"], emits: #""hello" finish"#))

  private static let value = Member("value", .value)

  private let values: Computed<[Payload]>

  init(_ operands: Operands) throws(DefinitionError) {
    values = try operands.read(Self.value).map { [$0] }
  }

  func subscribe(in scope: Scope, context: Context) throws(StreamError) -> any Operator {
    try Playback(values, in: scope, context: context)
  }
}
