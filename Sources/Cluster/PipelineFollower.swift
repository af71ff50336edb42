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

  /// News is taken under the registry's lock, so that it is followed in order.
  func follow(_ node: ClusterNode, on port: BrokerPort) {
    var restarted: [Name] = []
    let news = port.broker.pipelines.withDefinitions { definitions -> PipelineNews? in
      let news = node.withLog { log -> PipelineNews? in
        guard log.state.hasNews else { return nil }
        log.reporter.isPaused = true
        return log.state.pipelines.takeNews(for: log.proposals.node)
      }
      guard let news else { return nil }
      state.withLock { $0.version = news.version }
      let pipelines = news.definitions.filter { $0.key.group == nil }
      let file = Definitions(pipelines: pipelines.compactMapValues { $0.map(JSON.init(minified:)) })
      restarted = pipelines.keys.filter { file.pipelines[$0] == nil }
      for name in restarted { port.installer.remove(name, from: &definitions) }
      for (name, node) in file.inOrder(from: file.pipelines.keys.sorted()) {
        var lease = news.leases[name]
        lease?.restartFrom = state.withLock { $0.restartStarts[name] }
        if install(node.json, as: name, under: lease, among: &definitions, on: port) {
          restarted.append(name)
        }
      }
      installGroups(in: news, on: port)
      didStartRuns(of: news, on: node)
      return news
    }
    guard let news else { return }
    for fence in news.runsToStop {
      port.runs.halt(fence.author, inTerm: fence.term) {
        node.withLog { $0.proposals.proposeUntilApplied(.stopped(fence)) }
      }
    }
    if !restarted.isEmpty { port.installer.updateSubscribers(of: restarted) {} }
    for log in news.retiredLogs { port.subjects.submit(Change(to: log, ending: .deleted)) { _ in } }
  }

  private func installGroups(in news: PipelineNews, on port: BrokerPort) {
    for (key, bytes) in news.definitions.sorted(by: { $0.key < $1.key }) {
      guard let name = key.group else { continue }
      if let record = bytes.flatMap({ GroupRecord(stored: JSON(minified: $0)) }),
        let lease = news.leases[key]
      {
        port.groupInstaller.install(record, as: name, under: lease)
      } else {
        port.groupInstaller.remove(name)
      }
    }
  }

  private func didStartRuns(of news: PipelineNews, on node: ClusterNode) {
    let leftOut = leftOut
    node.withLog { log in
      for name in news.definitions.keys {
        let lease = leftOut.contains(name) ? nil : news.leases[name]
        log.reporter.setTerm(lease?.termOfRunHere, of: name)
      }
      log.reporter.isPaused = false
      log.proposals.signalSender()
    }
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
