import JSON
import Streams

struct AllSatisfy: ReducingStage {
  static let entry = Entry(
    "allSatisfy", hasTryTwin: true, takes: .value(test),
    summary: "Emits false at the first value that fails a test, or else true at the finish.",
    example: Example(["allSatisfy": ". > 0"], given: "1 0 2", emits: "false finish"))

  private static let test = Member("test", .expression)

  private let test: Expression

  init(_ operands: Operands) throws(DefinitionError) { test = try operands.read(Self.test) }

  func makeReducer(in scope: Scope) -> any Reducer {
    Search(answering: false) { value throws(Rejection) in try !test.test(value, in: scope) }
  }
}
