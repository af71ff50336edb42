import JSON
import Streams

struct First: ReducingStage {
  static let entry = Entry(
    "first", hasTryTwin: true, takes: .value(test),
    summary: "Emits the first value, or the first that passes a test, and finishes.",
    example: Example(["first": ". > 1"], given: "1 2 3", emits: "2 finish"))

  private static let test = Member(optional: "where", .expression)

  private let test: Expression?

  init(_ operands: Operands) throws(DefinitionError) { test = try operands.read(Self.test) }

  func makeReducer(in scope: Scope) -> any Reducer {
    Match(test: test, scope: scope, keepsFirst: true)
  }
}
