import JSON
import Streams

struct Merge: Combiner {
  static let entry = Entry(
    "merge", takes: .value(publishers),
    summary: "Emits the values of all its inputs, oldest first. Finishes when all have.",
    example: Example(
      ["merge": [["subject": "a"], ["subject": "b"]]], given: "a: 1 b: 10 a: 2", emits: "1 10 2"))

  private static let publishers = Member("publishers", .array(of: .publisher))

  let publishers: [Publisher]

  init(_ operands: Operands) throws(DefinitionError) {
    publishers = try operands.read(Self.publishers)
  }

  func combine(_ inputs: [Input], in context: Context) -> any Operator {
    Running(inputs: FanIn(inputs, in: context))
  }

  private struct Running: Operator {
    let inputs: FanIn

    var footprint: Int { inputs.footprint }

    var holdsState: Bool { false }

    var valuesInTransit: ValuesInTransit { ValuesInTransit(outputs: inputs.heldValues) }

    func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
      switch try inputs.poll(demand: demand) {
      case .value(let item, _): .value(item)
      case .pending: .pending
      case .finished(let order): .finished(order)
      }
    }

    func transfer(_ archive: Archive, in context: Context) { inputs.transfer(archive) }
  }
}
