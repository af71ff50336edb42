import Core
import JSON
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

  private let site: String
  private let name: Name
  private let pipeline: Pipeline
  private let parameters: Computed<Payload>

  init(_ operands: Operands) throws(DefinitionError) {
    site = operands.node.pointer
    (name, pipeline) = try operands.read(Self.name)
    parameters = try operands.read(Self.parameters)
    guard let written = parameters.constant else { return }
    do {
      _ = try Self.arguments(written.value, for: pipeline)
    } catch {
      throw (operands.node["params"] ?? operands.node).error(error.message)
    }
  }

  func subscribe(in scope: Scope, context: Context) throws(StreamError) -> any Operator {
    let values = try parameters.value(in: scope).value
    let arguments: Arguments
    do {
      arguments = try Self.arguments(values, for: pipeline)
    } catch {
      throw StreamError(code: "expression", message: error.message)
    }
    guard pipeline.sharing != nil else {
      return try pipeline.publisher.subscribe(in: scope.entering(arguments), context: context)
    }
    return try LogReading(in: context, item: Item.init) { resume, wake throws(StreamError) in
      try context.environment.read(
        shared: name, parameters: values.object ?? [:], site: scope.isTopLevel ? site : nil,
        resume: resume, wake: wake)
    }
  }

  private static func arguments(
    _ values: JSON, for pipeline: Pipeline
  ) throws(ParameterError) -> Arguments {
    guard let values = values.object else {
      throw ParameterError(message: "\"params\" must be an object.")
    }
    return try pipeline.arguments(values: values)
  }
}

extension Kind<(Name, Pipeline)> {
  fileprivate static let pipeline = Self(.string) { node, compiler throws(DefinitionError) in
    guard let name = node.json.string.flatMap(Name.init) else {
      throw node.expected("a pipeline's name: \(Name.syntax)")
    }
    return (name, try compiler.link(to: name, at: node))
  }
}
