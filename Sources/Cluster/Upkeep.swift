import Broker
import Core
import Journal
import Subjects

/// The work that a node does for the cluster beside its clients' requests. It only puts together the
/// types that do it, and belongs to the journal's loop.
final class Upkeep {
  let compactor: Compactor
  let lookups: RetentionLookups
  private let collector: GarbageCollector
  private let monitor: StorageMonitor
  private let balancer: LeaseBalancer
  private let node: ClusterNode
  private let broker: Broker

  init(of node: ClusterNode, serving broker: Broker, following journal: any Journal, on loop: Loop)
  {
    func log(_ message: String, isError: Bool) {
      broker.ports.first?.send { $0.services.log(message, isError) }
    }
    func warn(_ message: String) { log(message, isError: true) }
    self.node = node
    self.broker = broker
    let loader = ExtentLoader(
      from: journal.blocks, limits: broker.limits, memory: broker.subjects.memory)
    let searcher = ArchiveSearcher(
      of: node, loader: loader, blocks: journal.blocks, on: loop, warn: warn)
    node.archive.connect(to: searcher, on: loop)
    compactor = Compactor(of: node, following: journal, on: loop, warn: warn)
    lookups = RetentionLookups(of: node, searcher: searcher, on: loop)
    collector = GarbageCollector(of: node, loader: loader, blocks: journal.blocks, on: loop)
    monitor = StorageMonitor(of: node, following: journal, on: loop, log: log)
    balancer = LeaseBalancer(of: node, serving: broker, on: loop)
  }

  /// Called several times a second, while the journal is within reach.
  func tick() {
    monitor.measureIfDue()
    let stalls = broker.pipelines.stalls
    let isCaughtUp = node.withLog { log in
      guard log.failure == nil else { return false }
      log.reporter.reportPeriodically(stalls: stalls)
      compactor.proposeIfDue(in: log)
      return true
    }
    guard isCaughtUp else { return }
    balancer.tick()
    lookups.beginBatch()
    collector.collectIfDue()
  }

  func storageDidChange() {
    monitor.storageDidChange()
    collector.collectIfDue()
  }
}
