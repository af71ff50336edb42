import JSON
import Streams

struct Max: ReducingStage {
  static let entry = Entry(
    "max", hasTryTwin: true, takes: .object(Extreme.Ordering.members),
    summary:
      "Emits the first of the greatest values at the finish, compared whole, by a key or by a test.",
    example: Example("max", given: "2 3 1 finish", emits: "3 finish"))

  private let ordering: Extreme.Ordering

  init(_ operands: Operands) throws(DefinitionError) { ordering = try Extreme.Ordering(operands) }

  func makeReducer(in scope: Scope) -> any Reducer {
    Extreme(by: ordering, keepsGreatest: true, in: scope)
  }
}
