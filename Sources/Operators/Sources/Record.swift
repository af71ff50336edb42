import JSON
import Signals
import Streams

struct Record: Source {
  static let entry = Entry(
    "record", takes: .object([values, failure]),
    summary: "Emits each of the values on demand, then fails if given an error, or else finishes.",
    example: Example(
      ["record": ["values": [1, 2], "fail": ["code": "jammed"]]], emits: "1 2 fail:jammed"))

  private static let values = Member("values", .values)
  private static let failure = Member(optional: "fail", .error)

  private let values: Computed<[Payload]>
  private let failure: Computed<StreamError>?

  init(_ operands: Operands) throws(DefinitionError) {
    values = try operands.read(Self.values)
    failure = try operands.read(Self.failure)
  }

  func subscribe(in scope: Scope, context: Context) throws(StreamError) -> any Operator {
    try Playback(values, failure: failure, in: scope, context: context)
  }
}
