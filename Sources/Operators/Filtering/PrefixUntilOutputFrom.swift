import JSON
import Streams

struct PrefixUntilOutputFrom: Stage {
  static let entry = Entry(
    "prefixUntilOutputFrom", takes: .value(publisher),
    summary: "Emits values until a publisher emits one, and then finishes.",
    example: Example(
      ["prefixUntilOutputFrom": ["subject": "stop"]], given: "1 2 stop: true in: 3",
      emits: "1 2 finish"))

  private static let publisher = Member("publisher", .publisher)

  private let publisher: Publisher

  init(_ operands: Operands) throws(DefinitionError) {
    publisher = try operands.read(Self.publisher)
  }

  func subscribe(to upstream: Publisher, in scope: Scope, context: Context) -> any Operator {
    Running(
      upstream: context.subscribe(to: upstream, in: scope),
      signal: context.subscribe(to: publisher, in: scope))
  }

  private struct Running: Operator {
    let upstream: Input
    let signal: Input

    var holdsState: Bool { false }

    func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
      if case .value(let item) = try signal.poll(demand: true) { return .finished(item.order) }
      return try upstream.poll(demand: demand)
    }

    func transfer(_ archive: Archive, in context: Context) {
      archive.transfer(upstream)
      archive.transfer(signal)
    }
  }
}
