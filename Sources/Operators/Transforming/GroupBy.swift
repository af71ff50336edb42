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
    operators = try operands.read(Self.stages, binding: "key")
    idle = try operands.read(Self.idle)
    maxGroups = try operands.read(Self.maxGroups)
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

extension Kind<GroupTable.Operators> {
  fileprivate static let stages = Self(.stages) { node, compiler throws(DefinitionError) in
    let source = { (stages: [any Stage]) in Group.Source(isRetried: stages.contains { $0 is Retry })
    }
    let chain = try compiler.nested(at: node).chain(after: source, through: node)
    return GroupTable.Operators(
      publisher: chain.publisher,
      allowsPush: chain.stages.allSatisfy { $0.stage is any TransformingStage })
  }
}
