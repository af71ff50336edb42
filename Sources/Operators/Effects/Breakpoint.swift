import JSON
import Signals
import Streams

struct Breakpoint: EffectStage {
  static let entry = Entry(
    "breakpoint", takes: .value(test),
    summary:
      "Sends a warning, with the value as its detail, ahead of each value that passes a test.",
    example: Example(["breakpoint": ". > 9"], given: "1 50 2", emits: "1 warning:breakpoint 50 2"))

  private static let test = Member("test", .expression)

  private let test: Expression

  init(_ operands: Operands) throws(DefinitionError) { test = try operands.read(Self.test) }

  func makeEffect(in scope: Scope, context: Context) -> Effect {
    Effect { event, _ throws(Rejection) in
      guard let value = event.item?.value, try test.test(value, in: scope) else { return }
      context.report(.breakpoint("A value passed the breakpoint's test.", detail: value))
    }
  }
}

extension Signal {
  static func breakpoint(_ message: JSON, detail: JSON) -> Self {
    .warning(
      StreamError(normalizing: ["code": "breakpoint", "message": message, "detail": detail]))
  }
}
