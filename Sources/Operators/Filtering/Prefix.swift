import JSON
import Streams

struct Prefix: Stage {
  static let entry = Entry(
    "prefix", takes: .value(count),
    summary: "Emits the first few values, and finishes with the last.",
    example: Example(["prefix": 2], given: "1 2 3", emits: "1 2 finish"))

  private static let count = Member("count", .wholeNumber(atLeast: 0))

  private let count: Computed<Int>

  init(_ operands: Operands) throws(DefinitionError) { count = try operands.read(Self.count) }

  func subscribe(
    to upstream: any Publisher, in scope: Scope, context: Context
  ) throws(StreamError) -> any Operator {
    let count = try count.value(in: scope)
    let input = count > 0 ? context.subscribe(to: upstream, in: scope) : nil
    return Running(upstream: input, remaining: count, lastEvent: context.age)
  }

  private struct Running: Operator {
    var upstream: Input?
    var remaining: Int
    var lastEvent: Age

    mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
      guard let poll = try upstream?.poll(demand: demand) else { return .finished(lastEvent) }
      if case .value(let item) = poll {
        lastEvent = item.age
        remaining -= 1
        if remaining == 0 { upstream = nil }
      }
      return poll
    }
  }
}
