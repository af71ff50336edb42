import Streams

/// A source followed by operators, each with its site.
struct Chain {
  let source: (source: any Subscribable, site: Int)
  let stages: [(stage: any Stage, site: Int)]

  var publisher: Publisher { publisher(isTraced: false) }

  /// The same publisher, but its source and each operator report to the scope's `trace`.
  var tracedPublisher: Publisher { publisher(isTraced: true) }

  var pointers: [String] { (0...stages.count).map(Self.pointer) }

  private func publisher(isTraced: Bool) -> Publisher {
    func publisher(_ step: Publisher.Step, site: Int, position: Int) -> Publisher {
      Publisher(
        step, at: Site(id: site, isEndOfChain: position == stages.count),
        tracedAs: isTraced ? Self.pointer(at: position) : nil)
    }
    let first = publisher(.source(source.source), site: source.site, position: 0)
    return zip(stages, 1...).reduce(first) { upstream, next in
      publisher(.stage(next.0.stage, upstream: upstream), site: next.0.site, position: next.1)
    }
  }

  private static func pointer(at position: Int) -> String {
    position == 0 ? "/source" : "/operators/\(position - 1)"
  }
}
