import JSON
import Signals
import Streams

struct Scan: TransformingStage {
  static let entry = Entry(
    "scan", hasTryTwin: true, takes: .object([initial, next]),
    summary: "Computes a new $acc from each value, and emits it.",
    example: Example(["scan": ["initial": 0, "next": "$acc + ."]], given: "1 2 3", emits: "1 3 6"))

  private static let initial = Member("initial", .value)
  private static let next = Member("next", .expression)

  private let initial: Computed<Payload>
  private let next: Expression

  init(_ operands: Operands) throws(DefinitionError) {
    initial = try operands.read(Self.initial)
    next = try operands.read(Self.next, binding: "acc")
  }

  func makeTransformer(in scope: Scope) throws(StreamError) -> any Transformer {
    try Accumulator(initial, next: next, in: scope)
  }
}

extension Accumulator: Transformer {
  mutating func receive(_ item: inout Item, into results: inout [Item]) throws(Rejection) -> Bool {
    try add(item)
    item.payload = value
    item.time = time
    return true
  }
}
