import Core
import JSON
import Signals
import Streams

struct Decode: StatelessStage {
  static let entry = Entry(
    "decode", takes: .nothing,
    summary: "Parses each string as JSON. Anything else fails the stream.",
    example: Example("decode", given: #""[1,2]" "oops""#, emits: "[1,2] fail:decode"))

  init(_ operands: Operands) {}

  func makeTransformer(in scope: Scope) -> any Transformer { Running(scope: scope) }

  private struct Running: StatelessTransformer {
    let scope: Scope

    func receive(_ item: inout Item, into results: inout [Item]) throws(Rejection) -> Bool {
      let value = item.value
      guard let text = value.string else {
        throw failure("Expected a string of JSON, but found a value of type \(value.typeName).")
      }
      do {
        let minified = try Minifier.single(ArraySlice(text.utf8), maxDepth: scope.limits.jsonDepth)
        item.payload = Payload(minified: minified)
        return true
      } catch {
        throw failure("At line \(error.line), column \(error.column): \(error.message)")
      }
    }

    private func failure(_ message: String) -> Rejection {
      .fail(StreamError(code: "decode", message: message))
    }
  }
}
