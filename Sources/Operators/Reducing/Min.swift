import JSON
import Streams

struct Min: ReducingStage {
  static let entry = Entry(
    "min", hasTryTwin: true, takes: .object([key]),
    summary: "Emits the first of the least values at the finish, compared whole or by a key.",
    example: Example("min", given: "2 3 1 finish", emits: "1 finish"))

  private static let key = Member(optional: "key", .expression)

  private let key: Expression?

  init(_ operands: Operands) throws(DefinitionError) { key = try operands.read(Self.key) }

  func makeReducer(in scope: Scope) -> any Reducer { Extreme(by: key, in: scope, isBetter: <) }
}
