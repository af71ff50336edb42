import JSON
import Signals
import Streams

struct ReplaceNil: StatelessStage {
  static let entry = Entry(
    "replaceNil", takes: .value(replacement),
    summary: "Emits a value in place of each null.",
    example: Example(["replaceNil": 0], given: "1 null 3", emits: "1 0 3"))

  private static let replacement = Member("with", .value)

  private let replacement: Computed<Payload>

  init(_ operands: Operands) throws(DefinitionError) {
    replacement = try operands.read(Self.replacement)
  }

  func makeTransformer(in scope: Scope) throws(StreamError) -> any Transformer {
    Running(replacement: try replacement.value(in: scope))
  }

  private struct Running: StatelessTransformer {
    let replacement: Payload

    var footprint: Int { replacement.footprint }

    func receive(_ item: inout Item, into results: inout [Item]) -> Bool {
      if item.payload.isNull { item.payload = replacement }
      return true
    }
  }
}
