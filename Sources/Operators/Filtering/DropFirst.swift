import JSON
import Signals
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
    Running(count: try count.value(in: scope))
  }

  private struct Running: Transformer {
    let count: Int
    var seen = 0

    var holdsState: Bool { min(seen, count) > 0 }

    mutating func receive(_ item: inout Item, into results: inout [Item]) -> Bool {
      seen += 1
      return seen > count
    }

    mutating func transfer(_ archive: Archive) {
      archive.transfer(&seen)
      // Version 1 saved how many were left to drop.
      if archive.version < 2 { seen = count - min(max(0, seen), count) }
    }
  }
}
