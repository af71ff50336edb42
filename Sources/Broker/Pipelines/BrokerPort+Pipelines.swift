package import Core
package import Operators

extension BrokerPort {
  /// Stores a pipeline, and reports whether it is new once every subscriber runs this definition.
  package func define(
    _ pipeline: Pipeline, as name: Name, then completion: @escaping (_ isNew: Bool) -> Void
  ) throws(BrokerError) {
    let isNew = try broker.pipelines.define(pipeline, as: name)
    updateSubscribers(of: name) { completion(isNew) }
  }

  package func deletePipeline(_ name: Name, then completion: @escaping () -> Void)
    throws(BrokerError)
  {
    try broker.pipelines.remove(name)
    updateSubscribers(of: name, then: completion)
  }

  package func status(ofPipeline name: Name) -> PipelineStatus? {
    broker.pipelines[name]?.state.withLock { $0.status }
  }

  /// In no order.
  package var pipelineNames: some Sequence<Name> { broker.pipelines.names }

  private func updateSubscribers(of name: Name, then completion: @escaping () -> Void) {
    ask(broker.ports.withLock { $0 }) { port in
      for feed in port.pipelineFeeds[name] ?? [] { feed.followDefinition() }
    } then: { _ in
      completion()
    }
  }
}
