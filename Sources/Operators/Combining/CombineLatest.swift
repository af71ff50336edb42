import JSON
import Streams

struct CombineLatest: Combiner {
  static let entry = Entry(
    "combineLatest", takes: .value(publishers),
    summary: "Emits an array of each input's newest value at every change, once all have one.",
    example: Example(
      ["combineLatest": [["subject": "a"], ["subject": "b"]]], given: "a: 1 b: 10 a: 2",
      emits: "[1,10] [2,10]"))

  private static let publishers = Member("publishers", .array(of: .publisher))

  let publishers: [Publisher]

  static var statefulness: Statefulness { .stateByInput }

  init(_ operands: Operands) throws(DefinitionError) {
    publishers = try operands.read(Self.publishers)
  }

  func combine(_ inputs: [Input], in context: Context) -> any Operator {
    Running(
      inputs: FanIn(inputs, needsValueFromEach: true, in: context),
      latest: LatestValues(count: inputs.count))
  }

  private struct Running: Operator {
    let inputs: FanIn
    var latest: LatestValues

    var footprint: Int { inputs.footprint + latest.footprint }

    var holdsState: Bool { !latest.isEmpty || !inputs.heldValues.isEmpty }

    mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
      while true {
        switch try inputs.poll(demand: demand) {
        case .value(let item, let rank):
          latest.set(item, at: rank)
          if let array = try latest.combined(for: item, in: context) { return .value(array) }
        case .pending: return .pending
        case .finished(let order): return .finished(order)
        }
      }
    }

    mutating func transfer(_ archive: Archive, in context: Context) {
      inputs.transfer(archive)
      latest.transfer(archive)
    }
  }
}
