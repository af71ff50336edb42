import Core
import JSON
import Signals
import Streams

struct ReplaceEmpty: Stage {
  static let entry = Entry(
    "replaceEmpty", takes: .value(replacement),
    summary: "Emits a value if upstream finishes without one.",
    example: Example(["replaceEmpty": 0], given: "finish", emits: "0 finish"))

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
      upstream: context.subscribe(to: upstream, in: scope))
  }

  private struct Running: Operator {
    let replacement: Payload
    let outerTime: Timestamp?
    let upstream: Input
    var hasEmitted = false

    var footprint: Int { replacement.footprint }

    var holdsState: Bool { hasEmitted }

    mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
      var poll = try upstream.poll(demand: demand)
      if case .finished(let order) = poll, !hasEmitted {
        poll =
          demand
          ? .value(Item(replacement, order: order, time: outerTime ?? context.date)) : .pending
      }
      if case .value = poll { hasEmitted = true }
      return poll
    }

    mutating func transfer(_ archive: Archive, in context: Context) {
      archive.transfer(upstream)
      archive.transfer(&hasEmitted)
    }
  }
}
