import JSON
import Streams

struct Last: ReducingStage {
  static let entry = Entry(
    "last", hasTryTwin: true, takes: .value(test),
    summary: "Emits the last value, or the last that passes a test, at the finish.",
    example: Example(["last": ". < 3"], given: "1 2 3 finish", emits: "2 finish"))

  private static let test = Member(optional: "where", .expression)

  private let test: Expression?

  init(_ operands: Operands) throws(DefinitionError) { test = try operands.read(Self.test) }

  func makeReducer(in scope: Scope) -> any Reducer {
    Match(test: test, scope: scope, keepsFirst: false)
  }
}
