import JSON
import Streams

struct Zip: Combiner {
  static let entry = Entry(
    "zip", takes: .value(publishers),
    summary: "Emits an array of each input's next value. Finishes when one has none left.",
    example: Example(
      ["zip": [["sequence": [1, 2]], ["sequence": [3, 4, 5]]]], emits: "[1,3] [2,4] finish"))

  private static let publishers = Member("publishers", .array(of: .publisher))

  let publishers: [Publisher]

  static var statefulness: Statefulness { .stateByInput }

  init(_ operands: Operands) throws(DefinitionError) {
    publishers = try operands.read(Self.publishers)
  }

  func combine(_ inputs: [Input], in context: Context) -> any Operator {
    Zipping(inputs, in: context)
  }
}
