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

  let source: any Source
  let stages: [any Stage]

  var publisher: any Publisher { stages.reduce(source as any Publisher, Link.init) }
}
