import JSON
import Streams

struct CombineLatest: Junction {
  static let entry = Entry(
    "combineLatest", takes: .value(publishers),
    summary: "Emits an array of each input's newest value at every change, once all have one.",
    example: Example(
      ["combineLatest": [["subject": "a"], ["subject": "b"]]], given: "a: 1 b: 10 a: 2",
      emits: "[1,10] [2,10]"))

  private static let publishers = Member("publishers", .array(of: .publisher))

  let publishers: [any Publisher]

  init(_ operands: Operands) throws(DefinitionError) {
    publishers = try operands.read(Self.publishers)
  }

  func combine(_ inputs: [Input], in context: Context) -> any Operator {
    Running(
      inputs: FanIn(inputs, needsValueFromEach: true, in: context),
      latest: inputs.map { _ in nil }, missing: inputs.count)
  }

  private struct Running: Operator {
    let inputs: FanIn
    var latest: [Payload?]
    /// How many inputs have had no value yet.
    var missing: Int
    var latestFootprint = 0

    var footprint: Int { inputs.footprint + latestFootprint }

    mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
      while true {
        switch try inputs.poll(demand: demand) {
        case .value(let item, let rank):
          if latest[rank] == nil { missing -= 1 }
          latestFootprint += item.footprint - (latest[rank]?.footprint ?? 0)
          latest[rank] = item.payload
          if missing == 0, let array = combined(in: context) {
            return .value(item.replacing(array))
          }
        case .pending: return .pending
        case .finished(let age): return .finished(age)
        }
      }
    }

    private func combined(in context: Context) -> Payload? {
      var array = ArrayBuilder()
      for case let element? in latest {
        context.meter.spend(steps: 1)
        context.meter.spend(bytes: element.size)
        guard array.append(element, within: context.limits) else {
          context.report(.warning(.tooLarge("The combined array", for: context.limits)))
          return nil
        }
      }
      return array.close()
    }
  }
}
