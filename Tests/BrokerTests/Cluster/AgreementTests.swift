import Broker
import Cluster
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
    let bounds = (ProcessInfo.processInfo.environment["WEIR_SEEDS"] ?? "1-40").split(separator: "-")
      .compactMap { Int($0) }
    for seed in try #require(bounds.first)...#require(bounds.last) {
      let cluster = try SeededCluster(seed: seed)
      for _ in 0..<600 { try cluster.step() }
      try cluster.heal()

      let states = cluster.nodes.map(cluster.state)
      try #require(states.allSatisfy { $0 == states[0] }, "WEIR_SEEDS=\(seed)")
      let values = cluster.values(in: name("in"), on: cluster.nodes[0]).compactMap(\.int)
      try #require(
        Set(values).count == values.count && cluster.acknowledged.isSubset(of: values),
        "WEIR_SEEDS=\(seed)")
      try #require(
        !cluster.acknowledged.isEmpty && cluster.ledger.snapshot != nil, "WEIR_SEEDS=\(seed)")
      let sums = values.reduce(into: [Int]()) { $0.append(($0.last ?? 0) + $1) }
      for node in cluster.nodes {
        let log = try #require(try node.port.runs.log(ofPipeline: name("sum"), parameters: []))
        try #require(
          cluster.values(in: log.subject, on: node).compactMap(\.int) == sums, "WEIR_SEEDS=\(seed)")
      }
    }
  }
}

private final class SeededCluster {
  final class Node {
    let port: BrokerPort
    let journal: FakeJournal
    var readers: [Recorder] = []
    var pausedUntil = Instant(nanoseconds: 0)

    init(on clock: VirtualClock, ledger: Ledger) throws {
      var limits = Limits()
      limits.journal = 4096
      let loop = clock.makeLoop()
      let node = ClusterNode(
        options: SubjectTable.Options(clock: clock, limits: limits, linger: .seconds(1)))
      let broker = Broker(subjects: node.hub, topology: node)
      port = BrokerPort(
        to: broker, on: loop, services: Services(outbound: ScriptedOutbound(on: loop)) { _, _ in })
      journal = FakeJournal(to: ledger)
      _ = node.join(journal, serving: broker, on: loop)
      try journal.open()
    }
  }

  private static let names = ["a.x", "a.y", "b.x", "c"]
  private static let settings: [JSON] = [
    ["kind": "future"], ["kind": "currentValue", "initial": 0],
    ["retain": ["values": 2], "expire": "2s"],
  ]

  let ledger = Ledger()
  private(set) var nodes: [Node] = []
  private(set) var acknowledged: Set<Int> = []
  private let clock = VirtualClock()
  private var random: SeededRandom
  private var lastValue = 0

  init(seed: Int) throws {
    random = SeededRandom(seed: seed)
    nodes = try (0..<3).map { _ in try Node(on: clock, ledger: ledger) }
    try run(for: .seconds(1))
    let sum: JSON = [
      "source": ["subject": "in"], "operators": [["scan": ["initial": 0, "next": "$acc + ."]]],
      "share": ["connect": "always"],
    ]
    nodes[0].port.registrar.define(pipeline: name("sum"), as: sum, if: nil) { _ in }
    nodes[1].port.registrar.define(
      pipeline: name("each"), as: ["source": ["subject": "in"], "share": true], if: nil
    ) { _ in }
    try run(for: .seconds(1))
  }

  private var awake: [Node] { nodes.filter { $0.pausedUntil <= clock.now } }

  func step() throws {
    if !awake.isEmpty { try act(on: random.pick(awake)) }
    if random.chance(oneIn: 150) {
      nodes[random.number(in: 0...2)] = try Node(on: clock, ledger: ledger)
    }
    if random.chance(oneIn: 100) {
      random.pick(nodes).pausedUntil = clock.now + .seconds(random.number(in: 1...12))
    }
    for _ in 0..<random.number(in: 0...3) where !ledger.inTransit.isEmpty {
      let index = random.number(in: 0...ledger.inTransit.count - 1)
      let entry =
        random.chance(oneIn: 5) ? ledger.inTransit[index] : ledger.inTransit.remove(at: index)
      if !random.chance(oneIn: 15) { ledger.entries.append((entry, clock.date)) }
    }
    for node in awake {
      try node.journal.deliver(atMost: random.number(in: 0...6))
      if random.chance(oneIn: 4) { node.journal.saveOnePiece() }
    }
    clock.advance(by: .milliseconds(random.number(in: 0...150)), running: awake.map(\.port.loop))
  }

  /// Ends all faults, and adds a node.
  func heal() throws {
    nodes.append(try Node(on: clock, ledger: ledger))
    try run(for: .seconds(20))
    for reader in nodes.flatMap(\.readers) { reader.subscription.close() }
    try run(for: .seconds(5))
  }

  /// Each subject's settings, counts and last id, which holds its incarnation and its sequence.
  func state(of node: Node) -> [String] {
    node.port.subjects.directory.names.sorted().compactMap(node.port.subjects.directory.status).map
    {
      "\($0.name) \($0.settings) \($0.published) \($0.last as Any) \($0.ending as Any) \(values(in: $0.name, on: node))"
    }
  }

  func values(in log: Name, on node: Node) -> [JSON] {
    var values: [JSON] = []
    node.port.subjects.history.values(of: log, from: nil, limit: 1 << 20) { history in
      values = (try? history.get().page?.records.map { JSON(minified: $0.bytes) }) ?? []
    }
    return values
  }

  private func act(on node: Node) throws {
    let (port, subject) = (node.port, name(random.pick(Self.names)))
    lastValue += 1
    var change = Change(to: subject, values: batch([JSON(lastValue)]))
    switch random.number(in: 1...12) {
    case 1...4:
      port.subjects.submit(Change(to: name("in"), values: change.values)) { [self, lastValue] in
        if case .success = $0 { acknowledged.insert(lastValue) }
      }
    case 5, 6:
      change.extras.key = IdempotencyKey(
        "\(random.number(in: 1...9))", digest: UInt64(random.number(in: 1...2)))
      port.subjects.submit(change) { _ in }
    case 7:
      port.subjects.submit(
        Change(to: subject, ending: random.pick([.finished, .deleted, .deleted]))
      ) { _ in }
    case 8:
      let pattern = try #require(NamePattern(random.pick(["a.*", "*.x", "c"])))
      port.registrar.define(subject: pattern, as: random.pick(Self.settings), if: nil) { _ in }
    case 9:
      let source = random.pick([
        SubscriptionRequest.Source.subject(subject), .events("a.*"), .pipeline(named: "each"),
      ])
      if let reader = try? Recorder(SubscriptionRequest(source), on: port) {
        node.readers.append(reader)
      }
    default:
      node.readers.popLast()?.subscription.close()
    }
  }

  private func run(for interval: Interval) throws {
    let end = clock.now + interval
    while clock.now < end {
      ledger.entries += ledger.inTransit.map { ($0, clock.date) }
      ledger.inTransit = []
      for node in nodes { try node.journal.deliver(atMost: .max) }
      clock.advance(by: .milliseconds(20), running: nodes.map(\.port.loop))
    }
  }
}
