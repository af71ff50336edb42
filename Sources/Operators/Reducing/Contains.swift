import JSON
import Signals
import Streams

struct Contains: ReducingStage {
  static let entry = Entry(
    "contains", takes: .value(wanted),
    summary: "Emits true at the first value equal to this one, or else false at the finish.",
    example: Example(["contains": 2], given: "1 2 3", emits: "true finish"))

  private static let wanted = Member("value", .value)

  private let wanted: Computed<Payload>

  init(_ operands: Operands) throws(DefinitionError) { wanted = try operands.read(Self.wanted) }

  func makeReducer(in scope: Scope) throws(StreamError) -> any Reducer {
    let wanted = try wanted.value(in: scope)
    return Search(answering: true, footprint: wanted.footprint) { $0 == wanted.value }
  }
}
