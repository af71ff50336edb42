import JSON
import Streams

struct Prepend: Stage {
  static let entry = Entry(
    "prepend", takes: .value(publisher),
    summary: "Emits the values of a publisher, and subscribes to upstream when that has finished.",
    example: Example(["prepend": ["just": 0]], given: "1 2 finish", emits: "0 1 2 finish"))

  private static let publisher = Member("publisher", .publisher)

  private let publisher: Publisher

  init(_ operands: Operands) throws(DefinitionError) {
    let written = operands.node.json
    guard written.object != nil || written.string != nil else {
      throw operands.node.error(
        #""prepend" takes a publisher. For one value, write {"prepend": {"just": 0}}, "#
          + #"and for several, {"prepend": {"sequence": [0, 1]}}."#)
    }
    publisher = try operands.read(Self.publisher)
  }

  func subscribe(to upstream: Publisher, in scope: Scope, context: Context) -> any Operator {
    // If an edit inserts it into a running stream, the beginning has passed, so it prepends
    // nothing.
    Concatenating(
      [publisher, upstream], from: context.isInserted ? 1 : 0, in: scope, context: context)
  }
}
