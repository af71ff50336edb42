import JSON
import Signals
import Streams

struct Catch: Stage {
  static let entry = Entry(
    "catch", alias: "tryCatch", takes: .value(publisher),
    summary: "On a failure, goes on with a publisher, with the error bound as $error.",
    example: Example(
      ["catch": ["just": ["$jq": "$error.code"]]], given: "1 fail:jammed",
      emits: #"1 "jammed" finish"#))

  private static let publisher = Member("publisher", .publisher)

  private let publisher: Publisher

  static var statefulness: Statefulness { .stateWithInnerPublishers }

  init(_ operands: Operands) throws(DefinitionError) {
    publisher = try operands.read(Self.publisher, binding: "error")
  }

  func subscribe(to upstream: Publisher, in scope: Scope, context: Context) -> any Operator {
    Recovering(context.subscribe(to: upstream, in: scope.withoutResumePoints, role: .handles)) {
      [publisher] error, order, context in
      context.subscribe(
        to: publisher, in: scope.subscribing(for: error.json).starting(at: order, in: context))
    }
  }
}
