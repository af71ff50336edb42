import JSON
import Streams

struct Max: ReducingStage {
  static let entry = Entry(
    "max", hasTryTwin: true, takes: .object([key]),
    summary: "Emits the first of the greatest values at the finish, compared whole or by a key.",
    example: Example("max", given: "2 3 1 finish", emits: "3 finish"))

  private static let key = Member(optional: "key", .expression)

  private let key: Expression?

  init(_ operands: Operands) throws(DefinitionError) { key = try operands.read(Self.key) }

  func makeReducer(in scope: Scope) -> any Reducer { Extreme(by: key, in: scope, isBetter: >) }
}
