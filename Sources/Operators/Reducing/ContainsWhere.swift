import JSON
import Streams

struct ContainsWhere: ReducingStage {
  static let entry = Entry(
    "containsWhere", hasTryTwin: true, takes: .value(test),
    summary: "Emits true at the first value that passes a test, or else false at the finish.",
    example: Example(["containsWhere": ". < 0"], given: "1 2 finish", emits: "false finish"))

  private static let test = Member("test", .expression)

  private let test: Expression

  init(_ operands: Operands) throws(DefinitionError) { test = try operands.read(Self.test) }

  func makeReducer(in scope: Scope) -> any Reducer {
    Search(answering: true) { value throws(Rejection) in try test.test(value, in: scope) }
  }
}
