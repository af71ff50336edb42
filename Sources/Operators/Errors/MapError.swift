import JSON
import Signals
import Streams

struct MapError: Stage {
  static let entry = Entry(
    "mapError", takes: .value(transform),
    summary: "Fails with what an expression makes of the error.",
    example: Example(
      ["mapError": #"{code: ("printer_" + .code)}"#], given: "1 fail:jammed",
      emits: "1 fail:printer_jammed"))

  private static let transform = Member("transform", .expression)

  private let transform: Expression

  static var statefulness: Statefulness { .none }

  init(_ operands: Operands) throws(DefinitionError) {
    transform = try operands.read(Self.transform)
  }

  func subscribe(to upstream: Publisher, in scope: Scope, context: Context) -> any Operator {
    MappingFailure(context.subscribe(to: upstream, in: scope), in: context) { failure in
      do throws(Rejection) {
        return StreamError(normalizing: try transform.first(for: failure.json, in: scope))
      } catch {
        context.report(.warning(error.error))
        return failure
      }
    }
  }
}
