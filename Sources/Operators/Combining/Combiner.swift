import Streams

/// Combines several publishers. It can be a source, or an operator with its upstream as the first.
protocol Combiner: Source, Stage {
  var publishers: [Publisher] { get }
  func combine(_ inputs: [Input], in context: Context) -> any Operator
}

extension Combiner {
  func subscribe(in scope: Scope, context: Context) -> any Operator {
    combine(publishers.map { context.subscribe(to: $0, in: scope) }, in: context)
  }

  func subscribe(to upstream: Publisher, in scope: Scope, context: Context) -> any Operator {
    combine(([upstream] + publishers).map { context.subscribe(to: $0, in: scope) }, in: context)
  }
}
