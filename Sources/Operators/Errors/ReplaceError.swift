import Core
import JSON
import Signals
import Streams

struct ReplaceError: Stage {
  static let entry = Entry(
    "replaceError", takes: .value(replacement),
    summary: "On a failure, emits a value and finishes.",
    example: Example(["replaceError": 0], given: "1 fail:jammed", emits: "1 0 finish"))

  private static let replacement = Member("with", .value)

  private let replacement: Computed<Payload>

  init(_ operands: Operands) throws(DefinitionError) {
    replacement = try operands.read(Self.replacement)
  }

  func subscribe(
    to upstream: Publisher, in scope: Scope, context: Context
  ) throws(StreamError) -> any Operator {
    Running(
      replacement: try replacement.value(in: scope), outerTime: scope.outerTime,
      upstream: context.subscribe(to: upstream, in: scope.withoutResumePoints, role: .handles))
  }

  private struct Running: Operator {
    let replacement: Payload
    let outerTime: Timestamp?
    let upstream: Input
    var hasReplaced = false

    var footprint: Int { replacement.footprint }

    var holdsState: Bool { upstream.hasEnded }

    mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
      do {
        return try upstream.poll(demand: demand)
      } catch {
        guard case .failed(_, let order, _) = error else { throw error }
        guard !hasReplaced else { return .finished(order) }
        hasReplaced = demand
        return demand
          ? .value(Item(replacement, order: order, time: outerTime ?? context.date)) : .pending
      }
    }

    mutating func transfer(_ archive: Archive, in context: Context) {
      archive.transfer(upstream)
      archive.transfer(&hasReplaced)
    }
  }
}
