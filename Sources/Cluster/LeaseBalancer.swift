import Broker
import Core
import Operators

/// Claims the runs of nodes that have gone, and asks for runs of nodes that have more than this one.
///
/// Every node does the same, so `always` runs spread out, and move to a node that joins. Groups stay
/// where they are, since one that moves forgets which values are out. It belongs to
/// the journal's loop.
final class LeaseBalancer {
  private static let interval = Interval.seconds(1)

  private let node: ClusterNode
  private let broker: Broker
  private let loop: Loop
  private var nextLook = Instant(nanoseconds: .min)

  init(of node: ClusterNode, serving broker: Broker, on loop: Loop) {
    self.node = node
    self.broker = broker
    self.loop = loop
  }

  func tick() {
    let leftOut = node.follower.leftOut
    let (leases, alive, own) = node.withLog { log in
      let lapsed = log.state.lapsedLeases.filter { !leftOut.contains($0) }
      if !lapsed.isEmpty { log.proposals.propose(.claim(lapsed)) }
      return (log.state.pipelines.shared.leases, log.state.aliveNodes, log.proposals.node)
    }
    guard loop.now >= nextLook else { return }
    nextLook = loop.now + Self.interval
    let wanted = runsToTake(by: own, among: leases, of: alive)
    if !wanted.isEmpty { node.propose(.stop(wanted, for: .move), from: loop) { _ in } }
  }

  /// Only the node with the fewest runs asks, so that nodes do not compete for the same ones.
  private func runsToTake(by own: UInt64, among leases: [Name: Lease], of alive: Set<UInt64>)
    -> [Name]
  {
    let running = leases.filter {
      $0.group == nil && $1.isRunningAlways && alive.contains($1.destination)
    }
    var counts = Dictionary(uniqueKeysWithValues: alive.map { ($0, 0) })
    for lease in running.values { counts[lease.destination, default: 0] += 1 }
    guard counts.min(by: { ($0.value, $0.key) < ($1.value, $1.key) })?.key == own else { return [] }

    let fairShare = (running.count + alive.count - 1) / alive.count
    var wanted: [Name] = []
    let busiestFirst = running.sorted {
      (counts[$1.value.holder] ?? 0, $0.key) < (counts[$0.value.holder] ?? 0, $1.key)
    }
    for (name, lease) in busiestFirst where lease.stop == nil {
      let count = counts[own, default: 0]
      guard count < fairShare, counts[lease.holder, default: 0] > count + 1, mayMove(name) else {
        continue
      }
      counts[lease.holder, default: 0] -= 1
      counts[own] = count + 1
      wanted.append(name)
    }
    return wanted
  }

  /// Each node has its own run of an `auto` pipeline, so a run that reads one would lose its place.
  private func mayMove(_ name: Name) -> Bool {
    guard let pipeline = broker.pipelines.definition(of: name) else { return false }
    return pipeline.dependencies.allSatisfy {
      broker.pipelines.definition(of: $0)?.sharing?.connect != .auto
    }
  }
}
