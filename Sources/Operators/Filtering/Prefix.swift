import JSON
import Signals
import Streams

struct Prefix: TransformingStage {
  static let entry = Entry(
    "prefix", takes: .value(count),
    summary: "Emits the first few values, and finishes with the last.",
    example: Example(["prefix": 2], given: "1 2 3", emits: "1 2 finish"))

  private static let count = Member("count", .wholeNumber(atLeast: 0))

  private let count: Computed<Int>

  init(_ operands: Operands) throws(DefinitionError) { count = try operands.read(Self.count) }

  func makeTransformer(in scope: Scope) throws(StreamError) -> any Transformer {
    Slicing(0..<(try count.value(in: scope)))
  }
}
