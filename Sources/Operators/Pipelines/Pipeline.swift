package import Core
package import JSON
package import Streams

/// A checked definition. It holds no state, and can be started any number of times on any loop.
package final class Pipeline: Sendable {
  package let definition: JSON
  /// The same in every process. It ignores `description`, and the order of the top-level members.
  package let fingerprint: UInt64
  /// Set if the source is `subject` and no operator remembers anything.
  package let stateless: StatelessPipeline?
  private let parameters: Parameters
  private let publisher: any Publisher

  package init(_ definition: JSON, limits: Limits) throws(DefinitionError) {
    let root = DefinitionNode(definition)
    guard definition.measured(maxBytes: .max, maxDepth: limits.jsonDepth) != nil else {
      throw root.error("A definition may be nested at most \(limits.jsonDepth) deep.")
    }
    try root.checkMembers(among: ["description", "params", "source", "operators", "share"])
    _ = try root["description"]?.string()
    if let share = root["share"], share.json != false {
      throw share.error("Sharing is not available in this version. Leave \"share\" out.")
    }
    parameters = try Parameters(root["params"], limits: limits)
    let compiler = Compiler(limits: limits, variables: parameters.variableNames)
    let chain = try compiler.chain(root)
    self.definition = definition
    fingerprint = Self.fingerprint(of: definition)
    publisher = chain.publisher
    stateless = StatelessPipeline(chain, isDeterministic: compiler.tally.isDeterministic)
  }

  /// Reads parameters as a query gives them: as JSON, unless the default is a string.
  package func arguments(
    from query: [(name: String, text: String)]
  ) throws(ParameterError) -> Arguments {
    try parameters.arguments(from: query)
  }

  /// Reads parameters that are JSON already.
  package func arguments(values: JSON.Object) throws(ParameterError) -> Arguments {
    try parameters.arguments(values: values)
  }

  /// By its return the run has subscribed to its sources, and has taken no value.
  package func start(
    _ arguments: Arguments, in environment: any Environment, budget: Int = Run.standardBudget,
    wake: @escaping () -> Void
  ) -> Run {
    let scope = Scope(arguments, in: environment)
    return Run(in: environment, meter: scope.meter, budget: budget, wake: wake) {
      context throws(StreamError) in try publisher.subscribe(in: scope, context: context)
    }
  }

  /// FNV-1a, because `Hasher` differs from one process to the next.
  private static func fingerprint(of definition: JSON) -> UInt64 {
    let essence: JSON = [
      definition["params"] ?? [:], definition["source"] ?? .null, definition["operators"] ?? [],
      definition["share"] ?? false,
    ]
    return essence.encoded.reduce(0xcbf2_9ce4_8422_2325) { ($0 ^ UInt64($1)) &* 0x100_0000_01b3 }
  }
}
