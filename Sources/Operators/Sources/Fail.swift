import JSON
import Signals
import Streams

struct Fail: Source {
  static let entry = Entry(
    "fail", takes: .value(failure),
    summary: "Fails at once.",
    example: Example(["fail": ["code": "jammed"]], emits: "fail:jammed"))

  private static let failure = Member("error", .error)

  private let failure: Computed<StreamError>

  init(_ operands: Operands) throws(DefinitionError) { failure = try operands.read(Self.failure) }

  func subscribe(in scope: Scope, context: Context) throws(StreamError) -> any Operator {
    throw try failure.value(in: scope)
  }
}
