import JSON
import Streams

struct Count: ReducingStage {
  static let entry = Entry(
    "count", takes: .nothing,
    summary: "Emits the number of values at the finish.",
    example: Example("count", given: "7 8 9 finish", emits: "3 finish"))

  init(_ operands: Operands) {}

  func makeReducer(in scope: Scope) -> any Reducer { Running() }

  private struct Running: Reducer {
    var count = 0

    var footprint: Int { 0 }
    var result: Payload? { Payload(checked: JSON(count)) }

    var holdsState: Bool { count > 0 }

    mutating func add(_ item: Item) { count += 1 }
    mutating func transfer(_ archive: Archive) { archive.transfer(&count) }
  }
}
