import Broker
import Core
import JSON
import Log
import Operators
import Subjects

/// Brings a node's broker into line with the pipelines and leases that the journal has agreed on.
///
/// Any loop may use it. The runs that it starts stay on that loop.
final class PipelineFollower: Sendable {
  private struct State {
    var version: UInt64 = 0
    var leftOut: Set<Name> = []
    var restartStarts: [Name: ReadOptions.Start] = [:]
  }

  /// No other lock is taken while this one is held.
  private let state = Locked(State())

  /// The version of the broker's definitions. It changes only within `withDefinitions`.
  var version: UInt64 { state.withLock(\.version) }

  /// Pipelines that this node cannot compile, and whose leases it therefore must not claim.
  var leftOut: Set<Name> { state.withLock(\.leftOut) }

  /// Notes where a run that this node has asked to restart is to begin. Whoever restarts a run takes
  /// its lease, so no other node needs to know.
  func setRestart(of pipeline: Name, from start: ReadOptions.Start?) {
    state.withLock { $0.restartStarts[pipeline] = start }
  }

  /// `takeNews` is called under the registry's lock, so that news is followed in order.
  func follow(on port: BrokerPort, takeNews: () -> PipelineNews?) {
    var restarted: [Name] = []
    let retiredLogs = port.broker.pipelines.withDefinitions { definitions -> [Name] in
      guard let news = takeNews() else { return [] }
      state.withLock { $0.version = news.version }
      let file = Definitions(
        pipelines: news.definitions.compactMapValues { $0.map(JSON.init(minified:)) })
      restarted = news.definitions.keys.filter { file.pipelines[$0] == nil }
      for name in restarted { port.installer.remove(name, from: &definitions) }
      for (name, node) in file.inOrder(from: file.pipelines.keys.sorted()) {
        var lease = news.leases[name]
        lease?.restartFrom = state.withLock { $0.restartStarts[name] }
        if install(node.json, as: name, under: lease, among: &definitions, on: port) {
          restarted.append(name)
        }
      }
      return news.retiredLogs
    }
    if !restarted.isEmpty { port.installer.updateSubscribers(of: restarted) {} }
    for log in retiredLogs { port.subjects.submit(Change(to: log, ending: .deleted)) { _ in } }
  }

  /// Returns whether its subscribers have to start again.
  private func install(
    _ definition: JSON, as name: Name, under lease: RunLease?,
    among definitions: inout [Name: Pipeline], on port: BrokerPort
  ) -> Bool {
    do {
      let pipeline = try port.broker.compiler.recompile(definition, as: name, among: definitions)
      state.withLock { _ = $0.leftOut.remove(name) }
      definitions[name] = pipeline
      return port.installer.install(pipeline, as: name, under: lease)
    } catch {
      port.services.log(
        "this node leaves out the pipeline \(name). Give every node the same release and limits. "
          + "At \(error.pointer.quoted): \(error.message)", true)
      state.withLock { _ = $0.leftOut.insert(name) }
      port.installer.remove(name, from: &definitions)
      return true
    }
  }
}
