import Streams

/// A source followed by operators, each with its stage id.
struct Chain {
  let source: (source: any Subscribable, stageID: Int)
  let stages: [(stage: any Stage, stageID: Int)]

  var publisher: Publisher { publisher(isTraced: false) }

  /// The same publisher, but its source and each operator report to the scope's `trace`.
  var tracedPublisher: Publisher { publisher(isTraced: true) }

  var pointers: [String] { (0...stages.count).map(Self.pointer) }

  private func publisher(isTraced: Bool) -> Publisher {
    func publisher(_ step: Publisher.Step, stageID: Int, position: Int) -> Publisher {
      Publisher(
        step, at: StageLocation(id: stageID, isEndOfChain: position == stages.count),
        tracedAs: isTraced ? Self.pointer(at: position) : nil)
    }
    let first = publisher(.source(source.source), stageID: source.stageID, position: 0)
    return zip(stages, 1...).reduce(first) { upstream, next in
      publisher(.stage(next.0.stage, upstream: upstream), stageID: next.0.stageID, position: next.1)
    }
  }

  private static func pointer(at position: Int) -> String {
    position == 0 ? "/source" : "/operators/\(position - 1)"
  }
}
