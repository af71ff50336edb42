import JSON
import Signals
import Streams

struct AssertNoFailure: Stage {
  static let entry = Entry(
    "assertNoFailure", takes: .value(message),
    summary:
      "Logs a failure as an error, after an optional message, and fails with the code assertion.",
    example: Example("assertNoFailure", given: "1 fail:jammed", emits: "1 fail:assertion"))

  private static let message = Member(optional: "message", .text)
  /// Writing to the log blocks the loop, so lines are cut short, and charged for so that a turn
  /// writes only a few.
  private static let maxLineLength = 4096
  private static let stepsPerLine = 256

  static var statefulness: Statefulness { .none }

  private let message: String?

  init(_ operands: Operands) throws(DefinitionError) { message = try operands.read(Self.message) }

  func subscribe(to upstream: Publisher, in scope: Scope, context: Context) -> any Operator {
    MappingFailure(context.subscribe(to: upstream, in: scope), in: context) { failure in
      let text = (message.map { "\($0): " } ?? "") + failure.json.description
      context.meter.spend(steps: Self.stepsPerLine)
      context.meter.spend(bytes: text.utf8.count)
      let shown = String(text.unicodeScalars.prefix(Self.maxLineLength))
      context.environment.log("assertNoFailure: \(shown)", isError: true)
      return StreamError(normalizing: ["code": "assertion", "detail": failure.json])
    }
  }
}
