import Streams

/// A checked part of a definition that emits values. Each subscription gets state of its own.
protocol Publisher: Sendable {
  /// Evaluates the `$jq` arguments and subscribes to the inputs, taking no value.
  func subscribe(in scope: Scope, context: Context) throws(StreamError) -> any Operator
}

/// A publisher that a definition can name.
protocol Source: Publisher, Catalogued {}

extension Context {
  /// Makes a publisher an input of this stage.
  func subscribe(to publisher: any Publisher, in scope: Scope) -> Input {
    makeInput { context throws(StreamError) in
      try publisher.subscribe(in: scope.placed(in: context), context: context)
    }
  }
}
