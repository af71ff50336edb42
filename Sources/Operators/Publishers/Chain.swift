import Streams

/// A source followed by operators.
struct Chain {
  private struct Link: Publisher {
    let upstream: any Publisher
    let stage: any Stage

    func subscribe(in scope: Scope, context: Context) throws(StreamError) -> any Operator {
      try stage.subscribe(to: upstream, in: scope, context: context)
    }
  }

  private struct Traced: Publisher {
    let base: any Publisher
    let position: Int

    func subscribe(in scope: Scope, context: Context) throws(StreamError) -> any Operator {
      if let trace = scope.trace {
        let pointer = Chain.pointer(at: position)
        context.trace { trace(pointer, $0) }
      }
      return try base.subscribe(in: scope, context: context)
    }
  }

  let source: any Publisher
  let stages: [any Stage]

  var publisher: any Publisher { stages.reduce(source, Link.init) }

  /// The same publisher, but its source and each operator report to the scope's `trace`.
  var tracedPublisher: any Publisher {
    zip(stages, 1...).reduce(Traced(base: source, position: 0)) { upstream, next in
      Traced(base: Link(upstream: upstream, stage: next.0), position: next.1)
    }
  }

  var pointers: [String] { (0...stages.count).map(Self.pointer) }

  private static func pointer(at position: Int) -> String {
    position == 0 ? "/source" : "/operators/\(position - 1)"
  }
}
