import JSON
import Signals
import Streams

struct If: Source {
  static let entry = Entry(
    "if", takes: .object([test, then, otherwise]),
    summary: "Emits what one of two publishers does, chosen by a test at subscription.",
    example: Example(
      ["if": ["test": "1 > 2", "then": ["just": "yes"], "else": ["just": "no"]]],
      emits: #""no" finish"#))

  private static let test = Member("test", .expression)
  private static let then = Member("then", .publisher)
  private static let otherwise = Member("else", .publisher, default: "empty")

  private let test: Expression
  private let then: Publisher
  private let otherwise: Publisher

  static var definingMembers: [String] { [Self.test.name] }

  init(_ operands: Operands) throws(DefinitionError) {
    test = try operands.read(Self.test)
    then = try operands.read(Self.then)
    otherwise = try operands.read(Self.otherwise)
  }

  func subscribe(in scope: Scope, context: Context) throws(StreamError) -> any Operator {
    let chosen = try test.condition(in: scope) ? then : otherwise
    return Forwarding(input: context.subscribe(to: chosen, in: scope))
  }
}
