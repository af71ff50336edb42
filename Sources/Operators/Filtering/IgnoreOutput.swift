import JSON
import Streams

struct IgnoreOutput: ReducingStage {
  static let entry = Entry(
    "ignoreOutput", takes: .nothing,
    summary: "Takes every value, and emits only the completion.",
    example: Example("ignoreOutput", given: "1 2 finish", emits: "finish"))

  init(_ operands: Operands) {}

  func makeReducer(in scope: Scope) -> any Reducer { Running() }

  private struct Running: Reducer {
    var result: Payload? { nil }

    var holdsState: Bool { false }

    func add(_ item: Item) {}
    func transfer(_ archive: Archive) {}
  }
}
