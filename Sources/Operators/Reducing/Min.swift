import JSON
import Streams

struct Min: ReducingStage {
  static let entry = Entry(
    "min", hasTryTwin: true, takes: .object(Extreme.Ordering.members),
    summary:
      "Emits the first of the least values at the finish, compared whole, by a key or by a test.",
    example: Example("min", given: "2 3 1 finish", emits: "1 finish"))

  private let ordering: Extreme.Ordering

  init(_ operands: Operands) throws(DefinitionError) { ordering = try Extreme.Ordering(operands) }

  func makeReducer(in scope: Scope) -> any Reducer {
    Extreme(by: ordering, keepsGreatest: false, in: scope)
  }
}
