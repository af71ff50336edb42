import Core
import JSON
import Signals
import Streams

struct Output: TransformingStage {
  static let entry = Entry(
    "output", takes: .valueOrObject([start, end]),
    summary:
      "Emits the value at an index, or those up to but not including another. Then finishes.",
    example: Example(["output": ["from": 1, "to": 3]], given: "10 11 12 13", emits: "11 12 finish"))

  private static let start = Member("from", .wholeNumber(atLeast: 0))
  private static let end = Member(optional: "to", .wholeNumber(atLeast: 0))

  private let start: Computed<Int>
  private let end: Computed<Int>?

  init(_ operands: Operands) throws(DefinitionError) {
    start = try operands.read(Self.start)
    end = try operands.read(Self.end)
    if let start = start.constant, let end = end?.constant, end < start {
      throw operands.node.error(#""to" must not be less than "from"."#)
    }
  }

  func makeTransformer(in scope: Scope) throws(StreamError) -> any Transformer {
    let start = try start.value(in: scope)
    return Slicing(start..<max(start, try end?.value(in: scope) ?? start.saturatingAdding(1)))
  }
}
