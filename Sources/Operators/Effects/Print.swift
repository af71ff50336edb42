import JSON
import Streams

struct Print: EffectStage {
  static let entry = Entry(
    "print", takes: .valueOrObject([prefix, reportsDemand]),
    summary: "Writes the events of handleEvents to the server's log, after an optional prefix.",
    example: Example(["print": "temps"], given: "1 2 finish", emits: "1 2 finish"))

  private static let prefix = Member("prefix", .text, default: "print")
  private static let reportsDemand = Member("demand", .boolean, default: false)
  /// Writing to the log blocks the loop, so lines are cut short, and charged for so that a turn
  /// writes only a few.
  private static let maxLineLength = 4096
  private static let stepsPerLine = 256

  private let prefix: String
  private let reportsDemand: Bool

  init(_ operands: Operands) throws(DefinitionError) {
    prefix = try operands.read(Self.prefix)
    reportsDemand = try operands.read(Self.reportsDemand)
  }

  func makeEffect(in scope: Scope, context: Context) -> Effect {
    Effect(demand: reportsDemand ? scope.demand : nil) { event, _ in
      context.meter.spend(steps: Self.stepsPerLine)
      let line = "\(prefix): \(event.json)".unicodeScalars
      let shown = line.prefix(Self.maxLineLength)
      let ellipsis = shown.endIndex < line.endIndex ? "…" : ""
      context.environment.log(String(shown) + ellipsis, isError: false)
    }
  }
}
