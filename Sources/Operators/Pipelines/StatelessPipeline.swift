package import Streams

/// A pipeline whose output for a published value depends on no other value.
///
/// It needs no run: it can resume from the subject's log, and serve many subscribers at once.
package struct StatelessPipeline: Sendable {
  /// False if it uses `now` or `random`, so that evaluating a value again may give another result.
  package let isDeterministic: Bool
  private let source: SubjectSource
  private let stages: [any StatelessStage]

  init?(_ chain: Chain, isDeterministic: Bool) {
    stages = chain.stages.compactMap { $0 as? any StatelessStage }
    guard let source = chain.source as? SubjectSource, stages.count == chain.stages.count else {
      return nil
    }
    self.source = source
    self.isDeterministic = isDeterministic
  }

  /// Evaluates the `$jq` arguments.
  package func instantiate(
    _ arguments: Arguments, in environment: any Environment
  ) throws(StreamError) -> Transform {
    let scope = Scope(arguments, in: environment)
    // Last first, which is the order in which a run subscribes.
    let transformers = try stages.reversed().map { stage throws(StreamError) in
      try stage.makeTransformer(in: scope)
    }
    return Transform(
      query: try source.query(in: scope), source: source, transformers: transformers.reversed(),
      scope: scope)
  }
}
