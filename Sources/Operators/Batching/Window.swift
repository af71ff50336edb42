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
    return Transforming(context.subscribe(to: upstream, in: scope), with: running, in: context)
  }

  /// A value in the window.
  private struct Element: Transferable {
    static var blank: Self { Self(value: .blank, arrival: .blank, time: .earliest) }

    var value: Payload
    var arrival: Instant
    /// As in `Item.time`.
    var time: Timestamp

    mutating func transfer(_ archive: Archive) {
      archive.transfer(&value)
      archive.transfer(&arrival)
      archive.transfer(publishTime: &time)
    }
  }

  private struct Running: Transformer {
    let count: Int
    let age: Interval?
    let context: Context
    var elements = SegmentedQueue<Element>()
    var footprint = 0

    var holdsState: Bool { !elements.isEmpty }

    mutating func receive(_ item: inout Item, into results: inout [Item]) throws(Rejection) -> Bool
    {
      let now = context.now
      let tooOld = age.map { age in elements.prefix { $0.arrival + age <= now }.count }
      let leaving = tooOld ?? max(0, elements.count + 1 - count)
      let array = try context.array(of: elements.dropFirst(leaving).map(\.value) + [item.payload])
      for _ in 0..<leaving { footprint -= elements.popFirst()?.value.footprint ?? 0 }
      elements.append(Element(value: item.payload, arrival: now, time: item.time))
      footprint += item.footprint
      item.payload = array
      item.time = elements.lazy.map(\.time).max() ?? item.time
      return true
    }

    mutating func transfer(_ archive: Archive) {
      if archive.version >= 2 {
        archive.transfer(&elements)
      } else {
        restoreVersion1(from: archive)
      }
      if archive.isRestoring { footprint = elements.reduce(0) { $0 + $1.value.footprint } }
    }

    private mutating func restoreVersion1(from archive: Archive) {
      var values: [Payload] = []
      var arrivals: [Instant] = []
      var time = Timestamp.earliest
      archive.transfer(&values)
      archive.transfer(&arrivals)
      archive.transfer(publishTime: &time)
      archive.require(values.count == arrivals.count)
      elements = SegmentedQueue(
        zip(values, arrivals).map { Element(value: $0, arrival: $1, time: time) })
    }
  }
}
