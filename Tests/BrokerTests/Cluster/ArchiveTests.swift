import Broker
import Core
import JSON
import Log
import Subjects
import Testing

/// A cluster's retention is bound by its store, and not by a node's memory.
struct ArchiveTests {
  private func fill(_ cluster: TestCluster, with numbers: Range<Int>, subject: String = "s") throws
  {
    for first in stride(from: numbers.lowerBound, to: numbers.upperBound, by: 2) {
      _ = try cluster.publish(
        [padded(first), padded(first + 1)], to: subject, on: cluster.nodes[0]
      ).get()
    }
    try cluster.run(for: .seconds(1))
  }

  @Test func tenTimesTheValuesMakeNeitherTheSnapshotNorTheMemoryMuchLarger() throws {
    let cluster = try TestCluster(nodes: 1)
    try fill(cluster, with: 0..<300)
    let smallSnapshot = try #require(cluster.ledger.snapshot).bytes.count
    try fill(cluster, with: 300..<3000)
    let largeSnapshot = try #require(cluster.ledger.snapshot).bytes.count
    #expect(largeSnapshot < smallSnapshot + 2048)
    for node in [cluster.nodes[0], try cluster.addNode()] {
      #expect(node.port.subjects.directory.metrics.memoryBytes <= 16 << 10)
      #expect(try cluster.values(in: name("s"), on: node) == (0..<3000).map(padded))
      #expect(
        try cluster.values(in: name("s"), on: node, from: .last(2777)) == (223..<3000).map(padded))
    }
  }

  @Test(arguments: [(2, true), (8, false)])
  func aReadOfTheArchiveOutlastsABriefOutage(seconds: Int, isAnswered: Bool) throws {
    let cluster = try TestCluster(nodes: 1)
    try fill(cluster, with: 0..<300)
    let node = try cluster.addNode()
    cluster.ledger.refusesReads = true
    let box = Box<Result<History, Refusal>>()
    node.port.subjects.history.values(of: name("s"), from: nil, limit: 1000) { box.value = $0 }
    try cluster.run(for: .seconds(seconds))
    cluster.ledger.refusesReads = false
    #expect((try? cluster.wait(for: box).get().page?.records.count) == (isAnswered ? 300 : nil))
  }

  @Test func raisingRetentionSavesNoValueThatWasWaitingForALookup() throws {
    let cluster = try TestCluster(nodes: 2)
    try cluster.define("s", ["retain": ["values": 400]])
    try fill(cluster, with: 0..<400)
    _ = try cluster.publish([padded(400), padded(401)], to: "s", on: cluster.nodes[0]).get()
    try cluster.define("s", ["retain": ["values": 1000]])
    try fill(cluster, with: 402..<600)
    for node in cluster.nodes + [try cluster.addNode()] {
      #expect(try cluster.values(in: name("s"), on: node) == (2..<600).map(padded))
    }
  }

  @Test func whatOnlyAReaderKeptIsShedOnAllNodesAlthoughRetentionWasRaised() throws {
    let cluster = try TestCluster(nodes: 2)
    try cluster.define("s", ["retain": ["values": 100], "whenFull": "block"])
    var request = SubscriptionRequest(.subject(named: "s"))
    request.demand = Demand(0)
    let reader = try Recorder(request, on: cluster.nodes[1].port)
    try cluster.run(for: .seconds(1))
    try fill(cluster, with: 0..<20)
    try cluster.define("s", ["retain": ["values": 5], "whenFull": "block"])
    try cluster.define("s", ["retain": ["values": 100], "whenFull": "block"])
    // This makes a snapshot, from which the third node starts while the reader still keeps the values.
    try fill(cluster, with: 0..<200, subject: "other")
    #expect(try cluster.values(in: name("s"), on: cluster.addNode()) == (0..<20).map(padded))
    reader.subscription.close()
    try cluster.run(for: .seconds(3))
    for node in cluster.nodes {
      #expect(try cluster.values(in: name("s"), on: node) == (15..<20).map(padded))
    }
  }

  @Test(arguments: [["values": 200], ["bytes": "20KiB"], ["age": "20s"]] as [JSON])
  func retentionIsExactAmongArchivedValuesAndFreesTheirBlocks(retention: JSON) throws {
    let cluster = try TestCluster(nodes: 2)
    try cluster.define("s", ["retain": retention])
    try fill(cluster, with: 0..<3000)
    let lone = World()
    try lone.define("s", ["retain": retention])
    lone.publish("s", all: (0..<3000).map(padded))
    let kept = try cluster.values(in: name("s"), on: cluster.addNode())
    #expect(kept.count > 100 && kept == (3000 - kept.count..<3000).map(padded))
    if retention["age"] == nil { #expect(kept == lone.stored("s")) }
    #expect(cluster.ledger.blockBytes < 2 * kept.count * padded(0).encoded.count)
  }

  @Test(arguments: [false, true])
  func aBlockThatIsLostOrDamagedIsAnErrorAndNeverAGap(isDamaged: Bool) throws {
    let cluster = try TestCluster(nodes: 1)
    try fill(cluster, with: 0..<300)
    let block = try #require(cluster.ledger.blocks[3])
    cluster.ledger.blocks[3] = isDamaged ? block.dropLast() + [block[block.count - 1] ^ 3] : nil
    let node = try cluster.addNode()
    #expect(throws: Refusal.self) { try cluster.values(in: name("s"), on: node) }
    var request = SubscriptionRequest(.subject(named: "s"))
    request.options.from = .start
    let reader = try Recorder(request, on: node.port)
    try cluster.run(for: .seconds(5))
    cluster.ledger.blocks[3] = block
    try cluster.run(for: .seconds(10))
    #expect(reader.take() == (0..<300).map { "s=" + String(utf8: padded($0).encoded) })
  }

  @Test func aFullStoreRefusesValuesUntilADeletionMakesRoom() throws {
    let cluster = try TestCluster(nodes: 2)
    cluster.ledger.blockRoom = 64 << 10
    let node = cluster.nodes[1]
    var count = 0
    while count < 1000, case .success = try cluster.publish([padded(count)], to: "s", on: node) {
      count += 1
    }
    #expect((300..<600).contains(count) && cluster.ledger.blockBytes < 64 << 10)
    #expect(node.port.subjects.directory.metrics.isStoreFull)
    #expect(try cluster.values(in: name("s"), on: node) == (0..<count).map(padded))
    _ = try cluster.wait(for: cluster.submit(Change(to: name("s"), ending: .deleted), on: node))
      .get()
    try cluster.run(for: .seconds(2))
    _ = try cluster.publish([1], to: "s", on: node).get()
  }
}
