import JSON
import Streams

struct PrefixWhile: TransformingStage {
  static let entry = Entry(
    "prefixWhile", hasTryTwin: true, takes: .value(test),
    summary: "Emits values for as long as they pass a test, and then finishes.",
    example: Example(["prefixWhile": ". < 3"], given: "1 2 3 1", emits: "1 2 finish"))

  private static let test = Member("test", .expression)

  private let test: Expression

  init(_ operands: Operands) throws(DefinitionError) { test = try operands.read(Self.test) }

  func makeTransformer(in scope: Scope) -> any Transformer { Running(test: test, scope: scope) }

  private struct Running: Transformer {
    let test: Expression
    let scope: Scope
    var isFinished = false

    var holdsState: Bool { isFinished }

    mutating func receive(_ item: inout Item, into results: inout [Item]) throws(Rejection) -> Bool
    {
      isFinished = try !test.test(item.payload.parse(), in: scope)
      return !isFinished
    }

    mutating func transfer(_ archive: Archive) { archive.transfer(&isFinished) }
  }
}
