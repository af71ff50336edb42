import Streams

/// A source followed by operators, each with its stage id.
struct Chain {
  /// An operator of the chain. One of your own has a link for each of its stages.
  struct Link {
    let stage: any Stage
    let stageID: Int
    /// The call in the chain's own list that it stands for.
    var call: DefinitionNode
    /// The index of that call.
    var index = 0
    /// The operators of your own that it stands in, outermost first.
    var uses: [OperatorUse] = []
  }

  let source: (source: any Subscribable, stageID: Int)
  let stages: [Link]

  var publisher: Publisher { publisher(isTraced: false) }

  /// The same publisher, but its source and each operator report to the scope's `trace`.
  var tracedPublisher: Publisher { publisher(isTraced: true) }

  var pointers: [String] { (0...stages.count).compactMap(pointer) }

  private func publisher(isTraced: Bool) -> Publisher {
    let uses = [[]] + stages.map(\.uses) + [[]]
    func publisher(_ step: Publisher.Step, stageID: Int, position: Int) -> Publisher {
      Publisher(
        step, at: StageLocation(id: stageID, isEndOfChain: position == stages.count),
        after: ScopeChange(from: uses[position + 1], to: uses[position]),
        tracedAs: isTraced ? pointer(at: position) : nil)
    }
    let first = publisher(.source(source.source), stageID: source.stageID, position: 0)
    return zip(stages, 1...).reduce(first) { upstream, next in
      publisher(.stage(next.0.stage, upstream: upstream), stageID: next.0.stageID, position: next.1)
    }
  }

  /// Of the stages of one call, only the last has a pointer, since it emits what the call does.
  private func pointer(at position: Int) -> String? {
    guard position > 0 else { return "/source" }
    let index = stages[position - 1].index
    return position < stages.count && stages[position].index == index ? nil : "/operators/\(index)"
  }
}
