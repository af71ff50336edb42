package import Signals
package import Streams

/// A pipeline whose output for a published value depends on no other value.
///
/// It only reads subjects, merges them, and applies stateless operators. So it needs no run: a
/// subscriber can resume from the subjects' own logs, and one evaluation can serve many
/// subscribers.
package struct StatelessPipeline: Sendable {
  private indirect enum Node: Sendable {
    case subject(SubjectSource)
    case stage(any StatelessStage, upstream: Node)
    case merge([Node])
    case named(PipelineSource, Node)
    case scoped(ScopeChange, Node)
  }

  /// False if it uses `now` or `random`, so that evaluating a value again may give another result.
  package let isDeterministic: Bool
  private let root: Node

  init?(_ publisher: Publisher, isDeterministic: Bool) {
    guard let root = Self.node(for: publisher) else { return nil }
    self.root = root
    self.isDeterministic = isDeterministic
  }

  /// Evaluates the `$jq` arguments, and returns the pipeline as a function of one value.
  package func instantiate(
    _ arguments: Arguments, in environment: any Environment
  ) throws(StreamError) -> Transform {
    let scope = Scope(arguments, in: environment)
    var branches: [Transform.Branch] = []
    var stages: [Transform.Stage] = []
    var hasMerge = false
    // Stages are added from the subscriber upstream, which is the order in which a run subscribes.
    func add(_ node: Node, feeding next: Int?, in scope: Scope) throws(StreamError) {
      switch node {
      case .subject(let source):
        branches.append(
          Transform.Branch(query: try source.query(in: scope), source: source, first: next))
      case .stage(let stage, let upstream):
        stages.append(
          Transform.Stage(transformer: try stage.makeTransformer(in: scope), next: next))
        try add(upstream, feeding: stages.count - 1, in: scope)
      case .merge(let inputs):
        hasMerge = true
        for input in inputs { try add(input, feeding: next, in: scope) }
      case .named(let source, let root):
        try add(root, feeding: next, in: source.enter(from: scope).scope)
      case .scoped(let change, let node):
        try add(node, feeding: next, in: change.apply(to: scope))
      }
    }
    try add(root, feeding: nil, in: scope)
    return Transform(branches: branches, stages: stages, hasMerge: hasMerge, scope: scope)
  }

  private static func node(for publisher: Publisher) -> Node? {
    guard let node = node(of: publisher.step) else { return nil }
    return publisher.scopeChange.map { .scoped($0, node) } ?? node
  }

  private static func node(of step: Publisher.Step) -> Node? {
    switch step {
    case .source(let source as SubjectSource): .subject(source)
    case .source(let source as PipelineSource):
      source.link.pipeline.stateless.map { .named(source, $0.root) }
    case .source(let merge as Merge): merging(merge.publishers)
    case .stage(let merge as Merge, let upstream): merging([upstream] + merge.publishers)
    case .stage(let stage as any StatelessStage, let upstream):
      node(for: upstream).map { .stage(stage, upstream: $0) }
    case .source, .stage: nil
    }
  }

  private static func merging(_ publishers: [Publisher]) -> Node? {
    let inputs = publishers.compactMap(node(for:))
    return inputs.count == publishers.count && !inputs.isEmpty ? .merge(inputs) : nil
  }
}
