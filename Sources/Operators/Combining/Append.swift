import JSON
import Streams

struct Append: Stage {
  static let entry = Entry(
    "append", takes: .value(publisher),
    summary: "Subscribes to a publisher when upstream has finished, and emits its values.",
    example: Example(["append": ["just": 0]], given: "1 2 finish", emits: "1 2 0 finish"))

  private static let publisher = Member("publisher", .publisher)

  private let publisher: Publisher

  init(_ operands: Operands) throws(DefinitionError) {
    publisher = try operands.read(Self.publisher)
  }

  func subscribe(to upstream: Publisher, in scope: Scope, context: Context) -> any Operator {
    Concatenating([upstream, publisher], in: scope, context: context)
  }
}
