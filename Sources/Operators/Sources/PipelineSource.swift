import Core
import JSON
import Signals
import Streams

struct PipelineSource: Source {
  static let entry = Entry(
    "pipeline", takes: .valueOrObject([name, parameters]),
    summary: "Emits what another pipeline does.",
    example: Example(
      ["pipeline": "answer"], emits: "42 finish",
      with: ["pipelines": ["answer": ["source": ["just": 42]]]]))

  private static let name = Member("name", .pipeline)
  private static let parameters = Member("params", .value, default: [:])

  private let pointer: String
  let link: PipelineLink
  private let parameters: Computed<Payload>

  init(_ operands: Operands) throws(DefinitionError) {
    pointer = operands.node.pointer
    link = try operands.read(Self.name)
    parameters = try operands.read(Self.parameters)
    try link.pipeline.check(parameters, of: operands)
  }

  func subscribe(in scope: Scope, context: Context) throws(StreamError) -> any Operator {
    let (values, inner) = try enter(from: scope)
    guard link.pipeline.sharing != nil else {
      return Forwarding(input: context.subscribe(to: link.pipeline.publisher, in: inner))
    }
    if link.pipeline.mayDelayValues { scope.readsDelayedValues = true }
    var query = LogQuery(.pipeline(link.name, parameters: values))
    if scope.isTopLevel { query.site = pointer }
    return try LogReading(query, in: scope, context: context, item: Item.init)
  }

  /// Evaluates and checks the parameters, adds those that are bound to claims, and gives the scope in
  /// which the pipeline runs with them.
  func enter(from scope: Scope) throws(StreamError) -> (parameters: JSON, scope: Scope) {
    let values = try parameters.value(in: scope).value
    let arguments = try link.pipeline.arguments(computed: values, in: scope)
    var members = values.object ?? [:]
    for (name, value) in arguments.bound { members[name] = value }
    return (.object(members), scope.entering(link, with: arguments))
  }
}

extension Kind<PipelineLink> {
  fileprivate static let pipeline = Self(.string) { node, compiler throws(DefinitionError) in
    guard let name = node.json.string.flatMap(Name.init) else {
      throw node.expected("a pipeline's name: \(Name.syntax)")
    }
    return try compiler.link(to: name, at: node)
  }
}
