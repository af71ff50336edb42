import Core
import JSON
import Signals
import Streams

struct GroupBy: Stage {
  static let entry = Entry(
    "groupBy", takes: .object([key, stages, idle, maxGroups]),
    summary: "Runs operators apart for each $key, and merges what they emit.",
    example: Example(
      ["groupBy": ["key": ". % 2", "operators": ["count", ["map": "[$key, .]"]]]],
      given: "1 2 3 finish", emits: "[1,2] [0,1] finish"))

  private static let key = Member("key", .expression)
  private static let stages = Member("operators", .stages)
  private static let idle = Member(optional: "idle", .duration)
  private static let maxGroups = Member(optional: "maxGroups", .wholeNumber(atLeast: 1))

  private let key: Expression
  private let operators: GroupTable.Operators
  private let idle: Computed<Interval>?
  private let maxGroups: Computed<Int>?

  static var statefulness: Statefulness { .stateWithInnerPublishers }

  init(_ operands: Operands) throws(DefinitionError) {
    key = try operands.read(Self.key)
    let chain = try operands.read(Self.stages, binding: "key")
    operators = GroupTable.Operators(
      publisher: chain.publisher,
      allowsPush: chain.stages.allSatisfy { $0.stage is any TransformingStage })
    idle = try operands.read(Self.idle)
    maxGroups = try operands.read(Self.maxGroups)
    if let bucket = chain.stages.first(where: { $0.stage is Bucket }) {
      throw bucket.call.error(
        #""bucket" keeps each key's windows apart by itself. Use it in place of "groupBy", and give it the "key"."#
      )
    }
    if let idle = idle?.constant, let pause = Self.pause(in: chain), idle <= pause {
      operands.noteFutility(
        (operands.given["idle"] ?? operands.node).error(
          "A group finishes after \(idle) with no value, and its debounce then drops the value that "
            + "waits for \(pause). So it could never emit. Make \"idle\" longer than that, or give "
            + "the debounce \"flush\": true."))
    }
  }

  /// How long a group must go without a value for its `debounce` to emit. It is unknown behind an
  /// operator that may drop values, since those keep the group alive while the pause passes.
  private static func pause(in chain: Chain) -> Interval? {
    let first = chain.stages.first {
      !($0.stage is Scan || $0.stage is ReplaceNil || $0.stage is any EffectStage)
    }
    return (first?.stage as? Debounce)?.pauseBeforeAnyOutput
  }

  func subscribe(
    to upstream: Publisher, in scope: Scope, context: Context
  ) throws(StreamError) -> any Operator {
    let groups = GroupTable(
      running: operators, idle: try idle?.value(in: scope),
      maxGroups: try maxGroups?.value(in: scope) ?? .max, in: scope, context: context)
    return Grouping(upstream, by: key, into: groups, in: scope, context: context)
  }
}

extension Kind<Chain> {
  fileprivate static let stages = Self(.stages) { node, compiler throws(DefinitionError) in
    let source = { (stages: [any Stage]) in Group.Source(isRetried: stages.contains { $0 is Retry })
    }
    return try compiler.nested(at: node).chain(after: source, through: node)
  }
}
