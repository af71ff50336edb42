import Core
import JSON
import Signals
import Streams

struct Bucket: Stage {
  static let entry = Entry(
    "bucket",
    takes: .valueOrObject([period, size, offset, gap, key, time, lateness, initial, next]),
    summary: "Puts each value in the window that its time belongs to, and emits each as it closes.",
    example: Example(
      ["bucket": "1s"], given: "1 @500 2 @1200 3",
      emits:
        #"@1000 {"key":null,"start":0,"end":1,"value":[1,2]} @2000 {"key":null,"start":1,"end":2,"value":[3]}"#
    ))

  static let definingMembers = ["every", "size", "offset", "gap", "key", "time", "initial"]

  private static let period = Member(optional: "every", .period)
  private static let size = Member(optional: "size", .period)
  private static let offset = Member("offset", .duration, default: "0s")
  private static let gap = Member(optional: "gap", .period)
  private static let key = Member(optional: "key", .expression)
  private static let time = Member(optional: "time", .expression)
  private static let lateness = Member(optional: "lateness", .duration)
  private static let initial = Member(optional: "initial", .value)
  private static let next = Member(optional: "next", .expression)

  private enum Shape {
    case grid(period: Computed<Interval>, size: Computed<Interval>?, offset: Computed<Interval>)
    case sessions(gap: Computed<Interval>)
  }

  private let shape: Shape
  private let key: Expression?
  private let time: Expression?
  private let lateness: Computed<Interval>?
  private let fold: (initial: Computed<Payload>, next: Expression)?
  private let place: Pointer

  init(_ operands: Operands) throws(DefinitionError) {
    place = operands.node.place
    shape = try Self.shape(in: operands)
    key = try operands.read(Self.key)
    time = try operands.read(Self.time)
    lateness = try operands.read(Self.lateness)
    guard (time == nil) == (lateness == nil) else {
      throw operands.node.error(
        time == nil
          ? #"Leave out "lateness", or add "time". By the time of publishing, no value is late."#
          : #"With "time", add "lateness": how long a window waits for stragglers, such as "10s"."#)
    }
    switch (try operands.read(Self.initial), try operands.read(Self.next, binding: "acc")) {
    case (let initial?, let next?): fold = (initial, next)
    case (nil, nil): fold = nil
    default: throw operands.node.error(#"Give both "initial" and "next", or neither."#)
    }
  }

  func subscribe(
    to upstream: Publisher, in scope: Scope, context: Context
  ) throws(StreamError) -> any Operator {
    let aggregator = try WindowAggregator(fold, in: scope, context: context)
    let windows = WindowTable(
      layout: try layout(in: scope), lateness: try lateness?.value(in: scope),
      aggregator: aggregator, context: context)
    return Bucketing(
      context.subscribe(to: upstream, in: scope),
      by: BucketLocator(key: key, time: time, scope: scope), into: windows, with: aggregator,
      in: context)
  }

  private static func shape(in operands: Operands) throws(DefinitionError) -> Shape {
    if let gap = try operands.read(gap) {
      guard let other = ["every", "size", "offset"].compactMap({ operands.given[$0] }).first else {
        return .sessions(gap: gap)
      }
      throw other.error(#"With "gap", the values set the windows' bounds. Leave this out."#)
    }
    guard let period = try operands.read(period) else {
      throw operands.node.error(#"Add "every", or "gap" for sessions."#)
    }
    let size = try operands.read(size)
    if let period = period.constant, let size = size?.constant,
      WindowGrid(period: period, size: size, offset: .zero) == nil
    {
      throw (operands.given["size"] ?? operands.node).error(WindowGrid.ruleOfSize)
    }
    return .grid(period: period, size: size, offset: try operands.read(offset))
  }

  private func layout(in scope: Scope) throws(StreamError) -> WindowTable.Layout {
    switch shape {
    case .sessions(let gap): return .sessions(gap: try gap.value(in: scope))
    case .grid(let period, let size, let offset):
      let period = try period.value(in: scope)
      let grid = WindowGrid(
        period: period, size: try size?.value(in: scope) ?? period,
        offset: try offset.value(in: scope))
      guard let grid else { throw .expression(WindowGrid.ruleOfSize, at: place) }
      return .grid(grid)
    }
  }
}
