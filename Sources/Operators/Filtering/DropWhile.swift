import JSON
import Streams

struct DropWhile: TransformingStage {
  static let entry = Entry(
    "dropWhile", hasTryTwin: true, takes: .value(test),
    summary: "Drops values for as long as they pass a test, and then emits all.",
    example: Example(["dropWhile": ". < 3"], given: "1 2 3 1", emits: "3 1"))

  private static let test = Member("test", .expression)

  private let test: Expression

  init(_ operands: Operands) throws(DefinitionError) { test = try operands.read(Self.test) }

  func makeTransformer(in scope: Scope) -> any Transformer { Running(test: test, scope: scope) }

  private struct Running: Transformer {
    let test: Expression
    let scope: Scope
    var isDropping = true

    var holdsState: Bool { !isDropping }

    mutating func receive(_ item: inout Item, into results: inout [Item]) throws(Rejection) -> Bool
    {
      if isDropping { isDropping = try test.test(item.value, in: scope) }
      return !isDropping
    }

    mutating func transfer(_ archive: Archive) { archive.transfer(&isDropping) }
  }
}
