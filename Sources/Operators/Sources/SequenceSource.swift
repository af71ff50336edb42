import JSON
import Signals
import Streams

struct SequenceSource: Source {
  static let entry = Entry(
    "sequence", takes: .value(values),
    summary: "Emits each element on demand, then finishes.",
    example: Example(["sequence": [1, 2, 3]], emits: "1 2 3 finish"))

  private static let values = Member("values", .values)

  private let values: Computed<[Payload]>

  init(_ operands: Operands) throws(DefinitionError) { values = try operands.read(Self.values) }

  func subscribe(in scope: Scope, context: Context) throws(StreamError) -> any Operator {
    try Playback(values, in: scope, context: context)
  }
}
