import JSON
import Streams

struct CompactMap: StatelessStage {
  static let entry = Entry(
    "compactMap", hasTryTwin: true, takes: .value(transform),
    summary: "Emits every result of an expression that is not null.",
    example: Example(["compactMap": ".id"], given: #"{"id":1} {} {"id":3}"#, emits: "1 3"))

  private static let transform = Member("transform", .expression)

  private let transform: Expression

  init(_ operands: Operands) throws(DefinitionError) {
    transform = try operands.read(Self.transform)
  }

  func makeTransformer(in scope: Scope) -> any Transformer {
    Running(transform: transform, scope: scope)
  }

  private struct Running: StatelessTransformer {
    let transform: Expression
    let scope: Scope

    func receive(_ item: inout Item, into results: inout [Item]) throws(Rejection) -> Bool {
      for result in try transform.all(for: item.value, in: scope) where !result.isNull {
        results.append(item.replacing(Payload(checked: result)))
      }
      return false
    }
  }
}
