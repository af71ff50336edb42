import JSON
import Streams

struct WithLatestFrom: Stage {
  static let entry = Entry(
    "withLatestFrom", takes: .value(publishers),
    summary:
      "Emits an array of each value and the other publishers' newest, once they all have one.",
    example: Example(
      ["withLatestFrom": [["subject": "rate"]]], given: "1 rate: 10 20 in: 2 3",
      emits: "[2,20] [3,20]"))

  private static let publishers = Member("publishers", .array(of: .publisher))

  private let publishers: [Publisher]

  static var statefulness: Statefulness { .stateByInput }

  init(_ operands: Operands) throws(DefinitionError) {
    publishers = try operands.read(Self.publishers)
  }

  func subscribe(to upstream: Publisher, in scope: Scope, context: Context) -> any Operator {
    Running(
      upstream: context.subscribe(to: upstream, in: scope),
      others: FanIn(publishers.map { context.subscribe(to: $0, in: scope) }, in: context),
      latest: LatestValues(count: publishers.count + 1))
  }

  private struct Running: Operator {
    let upstream: Input
    let others: FanIn
    var latest: LatestValues

    var footprint: Int { others.footprint + latest.footprint }

    var holdsState: Bool { latest.hasValue(from: 1) || !others.heldValues.isEmpty }

    mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
      while true {
        while case .value(let item, let rank) = try others.poll(demand: true) {
          latest.set(item, at: rank + 1)
        }
        let poll = try upstream.poll(demand: demand)
        guard case .value(let item) = poll else { return poll }
        latest.set(item, at: 0)
        if let array = try latest.combined(for: item, in: context) { return .value(array) }
      }
    }

    mutating func transfer(_ archive: Archive, in context: Context) {
      archive.transfer(upstream)
      others.transfer(archive)
      latest.transfer(archive)
    }
  }
}
