import Broker
import Cluster
import Core
import JSON
import Log
import Streams
import Subjects
import TestSupport
import Testing

/// Nodes on one virtual clock and one ledger. They have so little memory that they archive and evict
/// all the time.
final class TestCluster {
  final class Node {
    let port: BrokerPort
    let journal: FakeJournal
    var readers: [Recorder] = []
    var pausedUntil = Instant(nanoseconds: 0)

    fileprivate init(id: UInt64, on clock: VirtualClock, ledger: Ledger, limits: Limits) throws {
      let loop = clock.makeLoop()
      let node = ClusterNode(
        id: id,
        options: SubjectTable.Options(clock: clock, limits: limits, linger: .seconds(1)))
      let broker = Broker(subjects: node.hub, topology: node)
      port = BrokerPort(
        to: broker, on: loop, services: Services(outbound: ScriptedOutbound(on: loop)) { _, _ in })
      journal = FakeJournal(to: ledger)
      _ = node.join(journal, serving: broker, on: loop)
      try journal.open()
    }

    func status(of subject: String) -> SubjectStatus? {
      port.subjects.directory.status(of: name(subject))
    }
  }

  let ledger = Ledger()
  let clock = VirtualClock()
  var nodes: [Node] = []
  private var limits = Limits()
  private var nodeIDs: SeededRandom

  init(nodes count: Int, seed: Int = 0, _ adjust: (inout Limits) -> Void = { _ in }) throws {
    nodeIDs = SeededRandom(seed: seed)
    limits.journal = 4096
    limits.memory = 16 << 10
    adjust(&limits)
    nodes = try (0..<count).map { _ in try makeNode() }
    try run(for: .seconds(1))
  }

  var awake: [Node] { nodes.filter { $0.pausedUntil <= clock.now } }

  func makeNode() throws -> Node {
    try Node(
      id: .random(in: 1 ... .max, using: &nodeIDs), on: clock, ledger: ledger, limits: limits)
  }

  @discardableResult
  func addNode() throws -> Node {
    let node = try makeNode()
    nodes.append(node)
    try run(for: .milliseconds(500))
    return node
  }

  /// Lets time pass without faults.
  func run(for interval: Interval) throws {
    let end = clock.now + interval
    while clock.now < end { try step() }
  }

  /// Runs until the box is filled.
  func wait<Value>(for box: Box<Value>) throws -> Value {
    let end = clock.now + .seconds(60)
    while box.value == nil, clock.now < end { try step() }
    return try #require(box.value)
  }

  func define(_ subject: String, _ settings: JSON) throws {
    let box = Box<Result<Bool, BrokerError>>()
    nodes[0].port.registrar.define(
      subject: try #require(NamePattern(subject)), as: settings, if: nil
    ) { box.value = $0 }
    _ = try wait(for: box).get()
  }

  func define(always pipeline: String, _ source: JSON, _ operators: [JSON], on node: Node) throws {
    let box = Box<Result<Bool, BrokerError>>()
    node.port.registrar.define(
      pipeline: name(pipeline), as: Self.always(source, operators), if: nil
    ) { box.value = $0 }
    _ = try wait(for: box).get()
  }

  static func always(_ source: JSON, _ operators: [JSON]) -> JSON {
    ["source": source, "operators": .array(operators), "share": ["connect": "always"]]
  }

  func submit(_ change: Change, on node: Node, wait: Interval? = nil) -> Box<Submission.Outcome> {
    let box = Box<Submission.Outcome>()
    node.port.subjects.submit(change, wait: wait) { box.value = $0 }
    return box
  }

  @discardableResult
  func publish(_ values: [JSON], to subject: String, on node: Node, wait: Interval? = nil) throws
    -> Submission.Outcome
  {
    try self.wait(
      for: submit(Change(to: name(subject), values: batch(values)), on: node, wait: wait))
  }

  func values(in log: Name, on node: Node, from start: ReadOptions.Start? = nil) throws -> [JSON] {
    let box = Box<Result<History, Refusal>>()
    node.port.subjects.history.values(of: log, from: start, limit: 1 << 20) { box.value = $0 }
    return try wait(for: box).get().page?.records.map { JSON(minified: $0.bytes) } ?? []
  }

  func values(ofPipeline pipeline: String, on node: Node) throws -> [JSON] {
    try values(
      in: #require(try node.port.runs.log(ofPipeline: name(pipeline), parameters: [])).subject,
      on: node)
  }

  private func step() throws {
    ledger.entries += ledger.inTransit.map { ($0, clock.date) }
    ledger.inTransit = []
    let awake = awake
    for node in awake {
      try node.journal.deliver(atMost: .max)
      node.journal.answerCalls()
    }
    clock.advance(by: .milliseconds(20), running: awake.map(\.port.loop))
  }
}

/// A number, with enough beside it that a few values fill a block.
func padded(_ number: Int) -> JSON { [JSON(number), .string(String(repeating: "x", count: 100))] }
