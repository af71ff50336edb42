import Core
import JSON
import Signals
import Streams

struct Window: Stage {
  static let entry = Entry(
    "window", takes: .object([count, age]),
    summary: "Emits for each value an array of the last few, or of those younger than an age.",
    example: Example(["window": ["count": 2]], given: "1 2 3", emits: "[1] [1,2] [2,3]"))

  private static let count = Member(optional: "count", .wholeNumber(atLeast: 1))
  private static let age = Member(optional: "age", .duration)

  private let count: Computed<Int>?
  private let age: Computed<Interval>?

  init(_ operands: Operands) throws(DefinitionError) {
    count = try operands.read(Self.count)
    age = try operands.read(Self.age)
    guard (count == nil) != (age == nil) else {
      throw operands.node.error(#"Give exactly one of "count" and "age"."#)
    }
  }

  func subscribe(
    to upstream: Publisher, in scope: Scope, context: Context
  ) throws(StreamError) -> any Operator {
    let running = Running(
      count: try count?.value(in: scope) ?? .max, age: try age?.value(in: scope), context: context)
    return Transforming(context.subscribe(to: upstream, in: scope), with: running)
  }

  private struct Running: Transformer {
    let count: Int
    let age: Interval?
    let context: Context
    var values = Deque<Payload>()
    var arrivals = Deque<Instant>()
    var times = Deque<Timestamp>()
    var footprint = 0

    var holdsState: Bool { !values.isEmpty }

    mutating func receive(_ item: Item, into results: inout [Item]) throws(Rejection) {
      let now = context.now
      let tooOld = age.map { age in arrivals.prefix { $0 + age <= now }.count }
      let leaving = tooOld ?? max(0, values.count + 1 - count)
      let array = try context.array(of: values.dropFirst(leaving) + [item.payload])
      for _ in 0..<leaving {
        footprint -= values.popFirst()?.footprint ?? 0
        arrivals.popFirst()
        times.popFirst()
      }
      values.append(item.payload)
      arrivals.append(now)
      times.append(item.time)
      footprint += item.footprint
      var result = item.replacing(array)
      result.time = times.max() ?? item.time
      results.append(result)
    }

    mutating func transfer(_ archive: Archive) {
      archive.transfer(&values)
      archive.transfer(&arrivals)
      var transferred = Deque<Timestamp>()
      for _ in values {
        var time = times.popFirst() ?? .earliest
        archive.transfer(publishTime: &time)
        transferred.append(time)
      }
      times = transferred
      archive.require(values.count == arrivals.count)
      footprint = values.reduce(0) { $0 + $1.footprint }
    }
  }
}
