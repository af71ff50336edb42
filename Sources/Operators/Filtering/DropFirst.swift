import JSON
import Streams

struct DropFirst: TransformingStage {
  static let entry = Entry(
    "dropFirst", takes: .value(count),
    summary: "Drops the first few values.",
    example: Example(["dropFirst": 2], given: "1 2 3 4", emits: "3 4"))

  private static let count = Member("count", .wholeNumber(atLeast: 0), default: 1)

  private let count: Computed<Int>

  init(_ operands: Operands) throws(DefinitionError) { count = try operands.read(Self.count) }

  func makeTransformer(in scope: Scope) throws(StreamError) -> any Transformer {
    Running(remaining: try count.value(in: scope))
  }

  private struct Running: Transformer {
    var remaining: Int

    mutating func receive(_ item: Item, into results: inout [Item]) {
      if remaining > 0 { remaining -= 1 } else { results.append(item) }
    }

    mutating func transfer(_ archive: Archive) { archive.transfer(&remaining) }
  }
}
