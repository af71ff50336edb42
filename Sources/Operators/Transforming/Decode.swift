import Core
import JSON
import Signals
import Streams

struct Decode: StatelessStage {
  static let entry = Entry(
    "decode", takes: .object([type]),
    summary:
      "Parses each string as JSON, and checks a type if given one. A misfit fails the stream.",
    example: Example("decode", given: #""[1,2]" "oops""#, emits: "[1,2] fail:decode"))

  private static let type = Member(optional: "type", .valueType)

  private let type: ValueType?

  init(_ operands: Operands) throws(DefinitionError) { type = try operands.read(Self.type) }

  func makeTransformer(in scope: Scope) -> any Transformer { Running(type: type, scope: scope) }

  private struct Running: StatelessTransformer {
    let type: ValueType?
    let scope: Scope

    func receive(_ item: inout Item, into results: inout [Item]) throws(Rejection) -> Bool {
      var payload = item.payload
      let value = payload.parse()
      if let text = value.string {
        payload = try parse(text)
      } else if type == nil {
        throw failure("Expected a string of JSON, but found a value of type \(value.typeName).")
      }
      do { try type?.check(payload.parse()) } catch { throw failure(error.message, at: error.path) }
      item.payload = payload
      return true
    }

    private func parse(_ text: String) throws(Rejection) -> Payload {
      do {
        return Payload(
          minified: try Minifier.single(ArraySlice(text.utf8), maxDepth: scope.limits.jsonDepth))
      } catch {
        throw failure("At line \(error.line), column \(error.column): \(error.message)")
      }
    }

    private func failure(_ message: String, at path: String = "") -> Rejection {
      let error = StreamError(code: "decode", message: message)
      return .fail(type == nil ? error : error.at(path: path))
    }
  }
}
