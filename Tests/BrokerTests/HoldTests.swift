import Broker
import Core
import JSON
import Log
import Subjects
import TestSupport
import Testing

/// Subjects keep what an `always` run has yet to commit.
struct HoldTests {
  private let few: JSON = ["retain": ["values": 3]]

  /// A hundred bytes in a log in memory.
  private func padded(_ count: Int) -> [JSON] { Sample.numbers(1000..<1000 + count) }

  private func tightWorld() -> World {
    var limits = Limits()
    limits.memory = 4000
    return World(limits: limits)
  }

  @Test(arguments: [false, true], ["in.a", "in.*"])
  func aBacklogOutlivesRetentionAndGoesOnceItIsCounted(isPersistent: Bool, source: String) throws {
    let world = World(isPersistent: isPersistent)
    try world.define("in.*", ["retain": ["values": 3, "age": "1s"], "expire": "1s"])
    try world.setGate(isOpen: false)
    try world.define(always: "p", ["subject": .string(source)], Sample.gate)
    world.publish("in.a", all: Sample.numbers(0..<50))
    world.wait(.seconds(5))
    if isPersistent { try world.crash(downFor: .hours(1)) }
    #expect(world.port.subjects.directory.metrics.heldBytes > 0)
    try world.setGate(isOpen: true)
    world.wait(.seconds(1))
    #expect(try world.stored(pipeline: "p") == Sample.numbers(0..<50))
    #expect(world.port.subjects.directory.metrics.heldBytes == 0 && world.stored("in.a") == [])
  }

  @Test func aPublishWaitsForTheRoomAndNamesTheReader() throws {
    let world = tightWorld()
    try world.define("s", few)
    try world.setGate(isOpen: false)
    try world.define(always: "p", ["subject": "s"], Sample.gate)
    #expect(world.publish("s", all: padded(24)).receipt != nil)
    let refused = world.publish("s", all: [1], wait: .seconds(1))
    let patient = world.publish("s", all: [2])
    world.wait(.seconds(1))
    #expect(refused.refusal == .heldBack(by: name("p")) && patient.value == nil)
    try world.setGate(isOpen: true)
    #expect(try world.stored(pipeline: "p").last == 2)
  }

  @Test func aStalledRunDoesNotStarveOneThatKeepsUp() throws {
    let world = tightWorld()
    try world.define("*", few)
    try world.setGate(isOpen: false)
    try world.define(always: "stuck", ["subject": "s"], Sample.gate)
    try world.define(always: "first", ["subject": "t"], ["assign": "u"])
    try world.define(always: "second", ["subject": "u"], Sample.sum)
    world.publish("s", all: padded(26))
    for _ in 0..<5 {
      #expect(world.publish("t", all: Array(repeating: 1, count: 8)).receipt != nil)
    }
    #expect(try world.stored(pipeline: "second").last == 40)
  }

  @Test func valuesWithinRetentionAreNotShedForMemoryEither() throws {
    let world = tightWorld()
    try world.setGate(isOpen: false)
    try world.define(always: "p", ["subject": "s"], Sample.gate, ["map": "1"], Sample.sum)
    let outcomes = (0..<100).map { _ in world.publish("s", all: [1000]) }
    #expect(
      outcomes.contains { $0.value == nil }
        && world.port.subjects.directory.metrics.memoryBytes <= 4000)
    try world.setGate(isOpen: true)
    #expect(try world.stored(pipeline: "p").last == 100)
  }

  @Test(arguments: ["dropOldest", "block"] as [JSON])
  func runsThatFeedEachOtherNeverWaitForThemselves(whenFull: JSON) throws {
    let world = tightWorld()
    try world.define("*", ["retain": ["values": 3], "whenFull": whenFull])
    try world.define("done", [:])
    try world.define("spare", few)
    try world.setGate(isOpen: false)
    try world.define(always: "stuck", ["subject": "spare"], Sample.gate)
    world.publish("spare", all: padded(26))
    try world.define(always: "there", ["subject": "a"], ["map": ". - 1, . - 1"], ["assign": "b"])
    try world.define(
      always: "back", ["subject": "b"],
      ["assign": ["subjectBy": #"if . > 0 then "a" else "done" end"#]])
    world.publish("a", 4, 4, 4)
    #expect(world.port.subjects.directory.status(of: name("done"))?.published == 48)
  }

  @Test func aRunIsNeverFailedForHoldingUpABlockSubject() throws {
    let world = World()
    try world.define("s", ["retain": ["values": 2], "whenFull": "block"])
    try world.setGate(isOpen: false)
    try world.define(always: "p", ["subject": ["name": "s", "overflow": "fail"]], Sample.gate)
    for value in 1...5 { world.publish("s", JSON(value)) }
    for _ in 0..<12 { world.wait(.minutes(1)) }
    try world.setGate(isOpen: true)
    #expect(try world.stored(pipeline: "p") == [1, 2, 3, 4, 5])
  }

  @Test func theNextLifeOfADeletedSubjectIsHeldWhileTheRunWaits() throws {
    let world = World()
    try world.define("*", few)
    try world.define(always: "p", ["subject": "s"], Sample.sum)
    let reader = try world.subscribe(.pipeline(named: "p"))
    world.publish("s", 100)
    world.end("s", .deleted)
    world.publish("s", all: Array(repeating: 1, count: 20))
    #expect(world.activity(ofPipeline: "p") == .stalled)
    world.wait(.seconds(1))
    #expect(reader.take() == ["p=100", "warning(deleted)"] + (101...120).map { "p=\($0)" })
    #expect(world.activity(ofPipeline: "p") == .running)
  }

  @Test func theLogThatReplacesAnotherIsHeldForItsReaders() throws {
    let world = World()
    let share: JSON = ["connect": "always", "retain": ["values": 3], "onChange": "rebuild"]
    try world.define(pipeline: "feed", ["source": ["subject": "s"], "share": share])
    try world.define(always: "p", ["merge": [["pipeline": "feed"], ["subject": "side"]]])
    world.end("side", .deleted)
    try world.define(
      pipeline: "feed", ["source": ["subject": "s"], "operators": [["map": "-."]], "share": share])
    world.publish("s", all: Sample.numbers(1...20))
    world.wait(.seconds(1))
    #expect(try world.stored(pipeline: "p") == Sample.numbers((1...20).map(-)))
  }

  @Test func anAssignedValueIsSeenOnlyWithTheRunsCommit() throws {
    let world = World(isPersistent: true)
    try world.define(always: "p", ["subject": "s"], ["assign": "out"], Sample.sum)
    world.submit(Change(to: name("s"), values: batch([1, 2])))
    while world.port.subjects.directory.status(of: name("out"))?.published ?? 0 == 0 {
      #expect(world.store.journal.count <= 2)
      world.clock.settle(world.loops)
      world.store.answer()
    }
    #expect(world.store.journal.map { JSON(minified: $0.bytes) } == [1, 2, 1, 2, 1, 3])
  }

  @Test func assignWaitsForABlockSubjectAndAnEditStillGetsThrough() throws {
    let world = World(isPersistent: true)
    try world.define("out", ["retain": ["values": 2], "whenFull": "block"])
    let reader = try world.subscribe(.subject(named: "out"), demand: 0)
    try world.define(always: "p", ["subject": "s"], ["assign": "out"], Sample.sum)
    world.publish("s", 1, 2, 3, 4, 5)
    #expect(world.stored("out") == [1, 2])
    try world.define(always: "p", ["subject": "s"], ["assign": "out"], Sample.sum, ["map": "-."])
    world.request(9, for: reader)
    #expect(reader.take() == (1...5).map { "out=\($0)" })
    #expect(try world.stored(pipeline: "p") == [1, 3, -6, -10, -15])
  }

  @Test func newSubjectsOfAPatternGetNoMoreRoomWhileItsReaderIsBehind() throws {
    var limits = Limits()
    limits.memory = 64 << 10
    let world = World(limits: limits)
    try world.define("x.*", ["retain": ["values": 1]])
    try world.setGate(isOpen: false)
    try world.define(always: "p", ["subject": "x.*"], Sample.gate)
    let outcomes = (0..<100).map {
      world.publish("x.\($0)", all: Sample.numbers(0..<50), wait: .zero)
    }
    world.wait(.seconds(1))
    #expect(outcomes.last?.refusal == .heldBack(by: name("p")))
    #expect(world.port.subjects.directory.metrics.heldBytes <= limits.memory / 2)
    try world.setGate(isOpen: true)
    #expect(world.publish("x.last", 1).receipt != nil)
  }
}
