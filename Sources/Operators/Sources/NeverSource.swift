import JSON
import Streams

struct NeverSource: Source, Operator {
  static let entry = Entry(
    "never", takes: .nothing,
    summary: "Emits nothing, and never ends.",
    example: Example("never", emits: ""))

  init() {}

  init(_ operands: Operands) {}

  func subscribe(in scope: Scope, context: Context) -> any Operator { self }

  var holdsState: Bool { false }

  func poll(demand: Bool, in context: Context) -> Poll { .pending }

  func transfer(_ archive: Archive, in context: Context) {}
}
