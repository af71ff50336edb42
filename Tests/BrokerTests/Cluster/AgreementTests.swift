import Broker
import Core
import Foundation
import JSON
import Log
import Streams
import Subjects
import TestSupport
import Testing

/// Clusters from a seed, on a journal that loses, repeats and reorders what is sent to it, with nodes
/// that pause, die and start from snapshots. `WEIR_SEEDS` chooses the seeds.
struct AgreementTests {
  @Test func allNodesComeToTheSameStateAndARunningSumIsExact() throws {
    for seed in try chosenSeeds(usually: 1...40) {
      let faults = try SeededFaults(seed: seed)
      let cluster = faults.cluster
      let replay = Comment("WEIR_SEEDS=\(seed)")
      for _ in 0..<600 { try faults.step() }
      try faults.heal()

      let states = try cluster.nodes.map(faults.state)
      try #require(states.allSatisfy { $0 == states[0] }, "\(replay): \(states)")
      let values = try cluster.values(in: name("in"), on: cluster.nodes[0]).compactMap {
        $0.array?.first?.int
      }
      try #require(
        Set(values).count == values.count
          && faults.acknowledged["in", default: []].isSubset(of: values), replay)
      try #require(
        !values.isEmpty && cluster.ledger.snapshot != nil && !cluster.ledger.blocks.isEmpty, replay)
      let sums = values.reduce(into: [Int]()) { $0.append(($0.last ?? 0) + $1) }
      for node in cluster.nodes {
        try #require(
          try cluster.values(ofPipeline: "sum", on: node).compactMap(\.int) == sums, replay)
      }

      // These subjects retain one value each, so only holds have kept the rest.
      let copied = try cluster.values(in: name("out"), on: cluster.nodes[0]).compactMap {
        $0.array?.first?.int
      }
      let published = ["held.a", "held.b"].reduce(0) {
        $0 + (cluster.nodes[0].status(of: $1)?.published ?? 0)
      }
      try #require(Set(copied).count == copied.count && copied.count == published, replay)
      try #require(faults.acknowledged["held", default: []].isSubset(of: copied), replay)

      try faults.deleteEverything()
      try #require(cluster.ledger.blocks.isEmpty, replay)
    }
  }
}

private final class SeededFaults {
  private static let names = ["a.x", "a.y", "b.x", "c"]
  private static let settings: [JSON] = [
    ["kind": "future"], ["kind": "currentValue", "initial": 0],
    ["retain": ["values": 2], "expire": "2s"],
    ["retain": ["values": 6]], ["retain": ["values": 3], "whenFull": "block"],
  ]

  let cluster: TestCluster
  /// By the first segment of the subject's name.
  private(set) var acknowledged: [String: Set<Int>] = [:]
  private var random: SeededRandom
  private var lastValue = 0

  init(seed: Int) throws {
    random = SeededRandom(seed: seed)
    cluster = try TestCluster(nodes: 3, seed: seed)
    try cluster.define("held.*", ["retain": ["values": 1]])
    try cluster.define(always: "sum", ["subject": "in"], Self.sum(version: 0), on: cluster.nodes[0])
    try cluster.define(
      always: "copy", ["subject": "held.*"], [["assign": "out"]], on: cluster.nodes[0])
    cluster.nodes[1].port.registrar.define(
      pipeline: name("each"), as: ["source": ["subject": "in"], "share": true], if: nil
    ) { _ in }
    try cluster.run(for: .seconds(1))
  }

  private static func sum(version: Int) -> [JSON] {
    [["scan": ["initial": 0, "next": .string("$acc + .[0] + 0 * \(version)")]]]
  }

  func step() throws {
    let ledger = cluster.ledger
    if !cluster.awake.isEmpty { try act(on: random.pick(cluster.awake)) }
    if random.chance(oneIn: 150) {
      cluster.nodes[random.number(in: 0...2)] = try cluster.makeNode()
    }
    if random.chance(oneIn: 100) {
      random.pick(cluster.nodes).pausedUntil =
        cluster.clock.now + .seconds(random.number(in: 1...12))
    }
    for _ in 0..<random.number(in: 0...3) where !ledger.inTransit.isEmpty {
      let index = random.number(in: 0...ledger.inTransit.count - 1)
      let entry =
        random.chance(oneIn: 5) ? ledger.inTransit[index] : ledger.inTransit.remove(at: index)
      if !random.chance(oneIn: 15) { ledger.entries.append((entry, cluster.clock.date)) }
    }
    for node in cluster.awake {
      try node.journal.deliver(atMost: random.number(in: 0...6))
      if random.chance(oneIn: 2) { node.journal.answerCalls { random.chance(oneIn: 20) } }
    }
    cluster.clock.advance(
      by: .milliseconds(random.number(in: 0...150)), running: cluster.awake.map(\.port.loop))
  }

  /// Ends all faults, and adds a node.
  func heal() throws {
    for node in cluster.nodes { node.pausedUntil = cluster.clock.now }
    try cluster.addNode()
    try cluster.run(for: .seconds(20))
    for reader in cluster.nodes.flatMap(\.readers) { reader.subscription.close() }
    try cluster.run(for: .seconds(10))
  }

  func deleteEverything() throws {
    let node = cluster.nodes[0]
    // Only a compaction finds the blocks that a failed one has left.
    for _ in 0..<3 { try cluster.publish((0..<2).map(padded), to: "last", on: node) }
    for number in 0..<30 { try cluster.publish([padded(number)], to: "last", on: node) }
    for pipeline in ["sum", "copy"] {
      node.port.registrar.deletePipeline(name(pipeline), if: nil) { _ in }
    }
    try cluster.run(for: .seconds(1))
    for subject in node.port.subjects.directory.names {
      _ = cluster.submit(Change(to: subject, ending: .deleted), on: node)
    }
    try cluster.run(for: .seconds(3))
  }

  /// Each subject's settings, counts and last id, which holds its epoch, incarnation and sequence.
  func state(of node: TestCluster.Node) throws -> [String] {
    try node.port.subjects.directory.names.sorted().compactMap(node.port.subjects.directory.status)
      .map {
        "\($0.name) \($0.settings) \($0.published) \($0.last as Any) \($0.ending as Any) \(try cluster.values(in: $0.name, on: node))"
      }
  }

  private func act(on node: TestCluster.Node) throws {
    let port = node.port
    let subject = name(random.pick(Self.names))
    lastValue += 1
    var change = Change(to: subject, values: batch([padded(lastValue)]))
    switch random.number(in: 1...16) {
    case 1...7:
      let target = random.pick(["in", "in", "held.a", "held.b"])
      port.subjects.submit(Change(to: name(target), values: change.values)) { [self, lastValue] in
        if case .success = $0 {
          acknowledged[String(target.prefix { $0 != "." }), default: []].insert(lastValue)
        }
      }
    case 8...10:
      if random.chance(oneIn: 2) {
        change.extras.key = IdempotencyKey(
          "\(random.number(in: 1...9))", digest: UInt64(random.number(in: 1...2)))
      }
      port.subjects.submit(change, wait: .seconds(1)) { _ in }
    case 11:
      port.subjects.submit(
        Change(to: subject, ending: random.pick([.finished, .deleted, .deleted]))
      ) { _ in }
    case 12:
      let pattern = try #require(NamePattern(random.pick(["a.*", "*.x", "c"])))
      port.registrar.define(subject: pattern, as: random.pick(Self.settings), if: nil) { _ in }
    case 13:
      var request = SubscriptionRequest(
        random.pick([
          SubscriptionRequest.Source.subject(subject), .events("a.*"), .pipeline(named: "each"),
        ]))
      if random.chance(oneIn: 3) { request.demand = Demand(1) }
      if let reader = try? Recorder(request, on: port) { node.readers.append(reader) }
    case 14 where random.chance(oneIn: 4):
      let edited = TestCluster.always(["subject": "in"], Self.sum(version: lastValue))
      port.registrar.define(pipeline: name("sum"), as: edited, if: nil) { _ in }
    default:
      node.readers.popLast()?.subscription.close()
    }
  }
}
