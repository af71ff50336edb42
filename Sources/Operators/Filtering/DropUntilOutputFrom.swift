import JSON
import Streams

struct DropUntilOutputFrom: Stage {
  static let entry = Entry(
    "dropUntilOutputFrom", takes: .value(publisher),
    summary: "Drops values until a publisher emits one. Finishes if that finishes with none.",
    example: Example(
      ["dropUntilOutputFrom": ["subject": "go"]], given: "1 go: true in: 2 3", emits: "2 3"))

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
    /// Cancelled once it has emitted.
    var signal: Input?

    var holdsState: Bool { signal == nil }

    mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
      while true {
        switch try signal?.poll(demand: true) {
        case .value: signal = nil
        case .finished(let order): return .finished(order)
        case .pending, nil: break
        }
        let poll = try upstream.poll(demand: demand)
        guard case .value = poll, signal != nil else { return poll }
      }
    }

    mutating func transfer(_ archive: Archive, in context: Context) {
      archive.transfer(upstream)
      archive.transfer(&signal)
    }
  }
}
