import Broker
import Core
import JSON
import Log
import Subjects
import Testing

/// Back-pressure, holds and edits, where the reader and the publisher are on different nodes.
struct AcrossNodesTests {
  @Test func aNodeThatHasLostItsGroupDoesNotCallANewerIDForeign() throws {
    let cluster = try TestCluster(nodes: 1)
    let former = cluster.nodes[0]
    let defined = Box<Result<Bool, BrokerError>>()
    former.port.registrar.define(group: name("g"), as: ["subject": "s"], if: nil) {
      defined.value = $0
    }
    _ = try cluster.wait(for: defined).get()
    let heir = try cluster.addNode()
    former.pausedUntil = cluster.clock.now + .minutes(5)
    try cluster.run(for: .seconds(20))
    _ = try cluster.publish([1], to: "s", on: heir).get()

    let reply = Box<GroupReply>()
    heir.port.groups.send(.take(.init(limit: 1, wait: .seconds(1))), to: name("g")) {
      reply.value = $0
    }
    guard case .deliveries(let taken, _) = try cluster.wait(for: reply), taken.count == 1 else {
      Issue.record("the group has not moved")
      return
    }
    former.port.groups.send(.ack(taken.map(\.id)), to: name("g")) { reply.value = $0 }
    guard case .refusal(.unavailable) = reply.value else {
      Issue.record("the worker is not told to try again: \(reply.value as Any)")
      return
    }
  }

  private func pausedReader(of subject: String, on node: TestCluster.Node) throws -> Recorder {
    var request = SubscriptionRequest(.subject(named: subject))
    request.demand = Demand(0)
    return try Recorder(request, on: node.port)
  }

  private func runCounts(in cluster: TestCluster) -> [Int] {
    cluster.nodes.map { node in
      let box = Box<Int>()
      node.port.statistics.metrics { box.value = $0.runs }
      return (try? cluster.wait(for: box)) ?? -1
    }
  }

  @Test func publishersThatRaceOnSeveralNodesNeverOverfillABlockSubject() throws {
    let cluster = try TestCluster(nodes: 3)
    try cluster.define("q", ["whenFull": "block", "retain": ["values": 2]])
    let reader = try pausedReader(of: "q", on: cluster.nodes[0])
    try cluster.run(for: .milliseconds(200))
    let outcomes = (0..<9).map {
      cluster.submit(
        Change(to: name("q"), values: batch([JSON($0)])), on: cluster.nodes[$0 % 3],
        wait: .seconds(2))
    }
    try cluster.run(for: .seconds(3))
    #expect(
      outcomes.count { $0.receipt != nil } == 2 && outcomes.count { $0.refusal == .full } == 7)
    _ = reader.subscription.request(.unlimited)
    #expect(reader.take().count == 2)
  }

  @Test(arguments: ["q", "*"])
  func aReaderIsAnnouncedOnceTheOthersBlockForIt(definedAs pattern: String) throws {
    let cluster = try TestCluster(nodes: 2)
    try cluster.define(pattern, ["whenFull": "block", "retain": ["values": 1]])
    let port = cluster.nodes[1].port
    _ = try pausedReader(of: "other.one", on: cluster.nodes[1])
    #expect(!port.broker.topology.hasUnannouncedReaders)
    _ = try pausedReader(of: "q", on: cluster.nodes[1])
    #expect(port.broker.topology.hasUnannouncedReaders)
    let announced = Box<Void>()
    port.broker.topology.announceReaders(on: port) { announced.value = () }
    try cluster.wait(for: announced)
    #expect(!port.broker.topology.hasUnannouncedReaders)

    let outcomes = (0..<2).map {
      cluster.submit(
        Change(to: name("q"), values: batch([JSON($0)])), on: cluster.nodes[0], wait: .seconds(1))
    }
    try cluster.run(for: .seconds(2))
    #expect(outcomes.map(\.refusal) == [nil, .full])
  }

  @Test func aReaderIsNotAnnouncedByAFloorThatIsBeingWithdrawn() throws {
    let cluster = try TestCluster(nodes: 2)
    try cluster.define("q", ["whenFull": "block"])
    let node = cluster.nodes[1]
    let first = try pausedReader(of: "q", on: node)
    try cluster.run(for: .milliseconds(200))
    first.subscription.close()
    try cluster.run(for: .milliseconds(20))
    _ = try pausedReader(of: "q", on: node)
    #expect(node.port.broker.topology.hasUnannouncedReaders)
    try cluster.run(for: .milliseconds(200))
    #expect(!node.port.broker.topology.hasUnannouncedReaders)
  }

  @Test func aReaderThatBlocksAPublisherElsewhereForTooLongIsFailed() throws {
    let cluster = try TestCluster(nodes: 2) { $0.stallTimeout = .seconds(10) }
    try cluster.define("q", ["whenFull": "block", "retain": ["values": 1]])
    let reader = try pausedReader(of: "q", on: cluster.nodes[1])
    try cluster.run(for: .milliseconds(200))
    let start = cluster.clock.now
    for value in 0..<2 {
      _ = try cluster.publish([JSON(value)], to: "q", on: cluster.nodes[0]).get()
    }
    #expect(cluster.clock.now - start >= .seconds(10))
    #expect(reader.take() == ["overflow"])
  }

  @Test func aNodeThatWasSilentBlocksAgainOnceItIsBack() throws {
    let cluster = try TestCluster(nodes: 2)
    try cluster.define("q", ["whenFull": "block", "retain": ["values": 1]])
    _ = try pausedReader(of: "q", on: cluster.nodes[1])
    try cluster.run(for: .milliseconds(200))
    cluster.nodes[1].pausedUntil = cluster.clock.now + .seconds(20)
    let start = cluster.clock.now
    for value in 0..<2 {
      _ = try cluster.publish([JSON(value)], to: "q", on: cluster.nodes[0]).get()
    }
    #expect(cluster.clock.now - start < .seconds(15))
    try cluster.run(for: .seconds(20))
    #expect(
      try cluster.publish([2], to: "q", on: cluster.nodes[0], wait: .seconds(1)) == .failure(.full))
  }

  @Test func holdsOutliveTheNodeOfTheirRunAndEveryOther() throws {
    let cluster = try TestCluster(nodes: 2)
    try cluster.define("in.*", ["retain": ["values": 1]])
    try cluster.define(always: "p", ["subject": "in.*"], [["map": ".[0]"]], on: cluster.nodes[1])
    cluster.nodes.removeLast()
    for number in 0..<60 {
      _ = try cluster.publish([padded(number)], to: "in.\(number % 2)", on: cluster.nodes[0]).get()
    }
    cluster.nodes = [try cluster.makeNode()]
    try cluster.run(for: .seconds(15))
    #expect(try cluster.values(ofPipeline: "p", on: cluster.nodes[0]) == Sample.numbers(0..<60))
    #expect(cluster.nodes[0].status(of: "in.0")?.retained == 1)
  }

  @Test func aPublishElsewhereWaitsWhenTheRoomForHeldValuesIsUsedUp() throws {
    let cluster = try TestCluster(nodes: 2) { $0.disk = 8 << 10 }
    try cluster.define("s", ["retain": ["values": 1]])
    try cluster.define("gate", ["kind": "currentValue", "initial": false])
    try cluster.define(
      always: "p", ["subject": "s"], [["map": ".[0]"], Sample.gate], on: cluster.nodes[1])
    var outcome: Submission.Outcome?
    var count = -1
    while count < 100, outcome.map({ (try? $0.get()) != nil }) != false {
      count += 1
      outcome = try cluster.publish(
        [padded(count)], to: "s", on: cluster.nodes[0], wait: .seconds(1))
    }
    #expect(outcome == .failure(.heldBack(by: name("p"))) && (25...45).contains(count))
    try cluster.publish([true], to: "gate", on: cluster.nodes[0])
    _ = try cluster.publish([padded(count)], to: "s", on: cluster.nodes[0]).get()
    try cluster.run(for: .seconds(2))
    #expect(try cluster.values(ofPipeline: "p", on: cluster.nodes[0]) == Sample.numbers(0...count))
  }

  @Test func anEditThroughAnotherNodeRepeatsNothing() throws {
    let cluster = try TestCluster(nodes: 2)
    try cluster.define(always: "p", ["subject": "s"], [["filter": "false"]], on: cluster.nodes[0])
    try cluster.publish([1], to: "s", on: cluster.nodes[1])
    try cluster.define(always: "p", ["subject": "s"], [["filter": "true"]], on: cluster.nodes[1])
    try cluster.publish([2], to: "s", on: cluster.nodes[1])
    try cluster.run(for: .seconds(1))
    #expect(try cluster.values(ofPipeline: "p", on: cluster.nodes[1]) == [2])
    #expect(runCounts(in: cluster) == [1, 0])
  }

  @Test func stateThatIsNotCommittedYetStillRefusesAnEditThroughAnotherNode() throws {
    let cluster = try TestCluster(nodes: 2)
    try cluster.define(always: "p", ["subject": "s"], [["collect": 2]], on: cluster.nodes[0])
    try cluster.publish([1], to: "s", on: cluster.nodes[1])
    #expect(throws: BrokerError.self) {
      try cluster.define(always: "p", ["subject": "s"], [], on: cluster.nodes[1])
    }
    try cluster.publish([2], to: "s", on: cluster.nodes[1])
    try cluster.run(for: .seconds(1))
    #expect(try cluster.values(ofPipeline: "p", on: cluster.nodes[1]) == [[1, 2]])
  }

  @Test func runsSpreadOverTheNodesAndMoveToOneThatJoins() throws {
    let cluster = try TestCluster(nodes: 2)
    for number in 0..<6 {
      try cluster.define(always: "p\(number)", ["subject": "s"], [Sample.sum], on: cluster.nodes[0])
    }
    for value in 1...40 {
      if value == 20 {
        #expect(runCounts(in: cluster) == [3, 3])
        try cluster.addNode()
      }
      try cluster.publish([JSON(value)], to: "s", on: cluster.nodes[0])
      try cluster.run(for: .milliseconds(200))
    }
    #expect(runCounts(in: cluster) == [2, 2, 2])
    for number in 0..<6 {
      #expect(
        try cluster.values(ofPipeline: "p\(number)", on: cluster.nodes[2])
          == Sample.numbers((1...40).map { $0 * ($0 + 1) / 2 }))
    }
  }
}
