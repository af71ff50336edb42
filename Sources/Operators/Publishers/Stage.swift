import Signals
import Streams

/// A checked operator. It is given its upstream as a publisher, so that it can subscribe late, as
/// `prepend` does, or repeatedly, as `retry` does.
protocol Stage: Catalogued {
  func subscribe(
    to upstream: Publisher, in scope: Scope, context: Context
  ) throws(StreamError) -> any Operator
}

/// An operator that handles each value at once, as a `Transformer`.
protocol TransformingStage: Stage {
  func makeTransformer(in scope: Scope) throws(StreamError) -> any Transformer
}

extension TransformingStage {
  func subscribe(
    to upstream: Publisher, in scope: Scope, context: Context
  ) throws(StreamError) -> any Operator {
    let transformer = try makeTransformer(in: scope)
    return Transforming(
      context.subscribe(to: upstream, in: scope), with: transformer,
      followsSource: upstream.isSource, in: context)
  }
}

/// An operator whose results depend on no earlier value, so that a `Transform` can run it too.
protocol StatelessStage: TransformingStage {}

extension StatelessStage {
  static var statefulness: Statefulness { .none }
}

/// An operator that makes at most one value of a whole stream.
protocol ReducingStage: Stage {
  func makeReducer(in scope: Scope) throws(StreamError) -> any Reducer
}

extension ReducingStage {
  func subscribe(
    to upstream: Publisher, in scope: Scope, context: Context
  ) throws(StreamError) -> any Operator {
    let reducer = try makeReducer(in: scope)
    return Reducing(context.subscribe(to: upstream, in: scope), with: reducer)
  }
}
