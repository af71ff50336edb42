import Core
import JSON
import Streams

struct Encode: StatelessStage {
  static let entry = Entry(
    "encode", takes: .nothing,
    summary: "Emits each value as a string of compact JSON.",
    example: Example("encode", given: "[1,2]", emits: #""[1,2]""#))

  init(_ operands: Operands) {}

  func makeTransformer(in scope: Scope) -> any Transformer { Running(scope: scope) }

  private struct Running: StatelessTransformer {
    let scope: Scope

    func receive(_ item: inout Item, into results: inout [Item]) throws(Rejection) -> Bool {
      guard let text = Payload(.string(String(utf8: item.encoded)), within: scope.limits) else {
        throw .skip(.tooLarge("The encoded text", for: scope.limits))
      }
      item.payload = text
      return true
    }
  }
}
