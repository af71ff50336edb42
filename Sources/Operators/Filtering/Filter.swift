import JSON
import Streams

struct Filter: StatelessStage {
  static let entry = Entry(
    "filter", hasTryTwin: true, takes: .value(test),
    summary: "Emits the values that pass a test.",
    example: Example(["filter": ". > 30"], given: "25 31 28 35", emits: "31 35"))

  private static let test = Member("test", .expression)

  private let test: Expression

  init(_ operands: Operands) throws(DefinitionError) { test = try operands.read(Self.test) }

  func makeTransformer(in scope: Scope) -> any Transformer { Running(test: test, scope: scope) }

  private struct Running: StatelessTransformer {
    let test: Expression
    let scope: Scope

    func receive(_ item: inout Item, into results: inout [Item]) throws(Rejection) -> Bool {
      if let passes = try test.test(textOf: item.payload, in: scope) { return passes }
      return try test.test(item.payload.parse(), in: scope)
    }
  }
}
