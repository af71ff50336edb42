import JSON
import Streams

struct Concat: Source {
  static let entry = Entry(
    "concat", takes: .value(publishers),
    summary:
      "Emits the values of each publisher, subscribing to it when the one before has finished.",
    example: Example(["concat": [["sequence": [1, 2]], ["just": 3]]], emits: "1 2 3 finish"))

  private static let publishers = Member("publishers", .array(of: .publisher))

  private let publishers: [Publisher]

  init(_ operands: Operands) throws(DefinitionError) {
    publishers = try operands.read(Self.publishers)
  }

  func subscribe(in scope: Scope, context: Context) -> any Operator {
    Concatenating(publishers, in: scope, context: context)
  }
}
