import JSON
import Signals
import Streams

struct BreakpointOnError: EffectStage {
  static let entry = Entry(
    "breakpointOnError", takes: .nothing,
    summary: "Sends a warning, with the error as its detail, ahead of a failure.",
    example: Example(
      "breakpointOnError", given: "1 fail:jammed", emits: "1 warning:breakpoint fail:jammed"))

  init(_ operands: Operands) {}

  func makeEffect(in scope: Scope, context: Context) -> Effect {
    Effect { event, _ in
      guard case .completion(.failure(let error)) = event else { return }
      context.report(.breakpoint("The stream failed.", detail: error.json))
    }
  }
}
