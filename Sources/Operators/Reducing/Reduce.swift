import JSON
import Signals
import Streams

struct Reduce: ReducingStage {
  static let entry = Entry(
    "reduce", hasTryTwin: true, takes: .object([initial, next]),
    summary: "Computes a new $acc from each value, and emits the last at the finish.",
    example: Example(
      ["reduce": ["initial": 0, "next": "$acc + ."]], given: "1 2 3 finish", emits: "6 finish"))

  private static let initial = Member("initial", .value)
  private static let next = Member("next", .expression)

  private let initial: Computed<Payload>
  private let next: Expression

  init(_ operands: Operands) throws(DefinitionError) {
    initial = try operands.read(Self.initial)
    next = try operands.read(Self.next, binding: "acc")
  }

  func makeReducer(in scope: Scope) throws(StreamError) -> any Reducer {
    try Accumulator(initial, next: next, in: scope)
  }
}

extension Accumulator: Reducer {
  var result: Payload? { value }
  var isFinished: Bool { false }
}
