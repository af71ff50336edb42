package import Core
package import JSON
package import Operators
package import Signals

/// The stored pipelines, by name. Any thread may use it.
///
/// Whoever changes a pipeline does all of that within `withDefinitions`, and takes that lock before
/// any other. Subscribers look pipelines up under a second lock, so a slow change does not stop them.
package final class PipelineRegistry: Sendable {
  /// Counts over all stored pipelines, also those that have been deleted.
  struct Totals {
    let skipped = Gauge()
    let failures = Gauge()
    let stalled = Gauge()
  }

  let totals = Totals()
  private let compiled = Locked<[Name: Pipeline]>([:])
  /// No other lock is ever taken while this one is held.
  private let stored = Locked(SortedSet<StoredPipeline>())

  package func withDefinitions<Result, Failure>(
    _ body: (inout [Name: Pipeline]) throws(Failure) -> Result
  ) throws(Failure) -> Result {
    try compiled.withLock(body)
  }

  package var count: Int { stored.withLock { $0.count } }

  /// The first `limit` names after this one, in order.
  package func names(after name: Name?, limit: Int) -> [Name] {
    stored.withLock { $0.elements(after: name, limit: limit) }.map(\.name)
  }

  /// It goes through all pipelines, so a loop that serves clients does not ask.
  package var definitions: [Name: JSON] { compiled.withLock { $0 }.mapValues(\.definition) }

  package func definition(of name: Name) -> Pipeline? { self[name]?.pipeline }

  package func status(of name: Name) -> PipelineStatus? { self[name]?.status }

  /// The errors of the runs that are stalled on this server.
  package var stalls: [Name: StreamError] {
    guard totals.stalled.value > 0 else { return [:] }
    return all.reduce(into: [:]) { $0[$1.name] = $1.stall }
  }

  /// The runs that are stalled on this server or on another of its cluster, in the order of their names.
  package var stalledAnywhere: [(pipeline: Name, error: StreamError)] {
    all.compactMap { stored in
      guard let status = stored.status, status.activity == .stalled else { return nil }
      return status.lastError.map { (stored.name, $0) }
    }
  }

  var all: some Collection<StoredPipeline> {
    stored.withLock { $0.elements(after: nil, limit: .max) }
  }

  var sharedLogs: [SharedLog] { all.flatMap { $0.state.withLock { Array($0.logs.values) } } }

  subscript(name: Name) -> StoredPipeline? { stored.withLock { $0[name] } }

  func existing(_ name: Name) throws(BrokerError) -> StoredPipeline {
    guard let pipeline = self[name] else { throw .unknownPipeline(name) }
    return pipeline
  }

  func insert(_ pipeline: StoredPipeline) { stored.withLock { $0.insert(pipeline) } }

  func remove(_ name: Name) -> StoredPipeline? {
    stored.withLock { stored in
      defer { stored.remove(name) }
      return stored[name]
    }
  }
}

extension StoredPipeline: SortedSetElement {
  var sortKey: Name { name }
}
