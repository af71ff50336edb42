import Broker
import Core
import JSON
import Log
import Subjects
import TestSupport
import Testing

struct PublishingTests {
  let world = World()
  let blockAtTwo: JSON = ["retain": ["values": 2], "whenFull": "block"]

  func keyed(_ key: String, _ values: JSON...) -> Change {
    var change = Change(to: name("s"), values: batch(values))
    change.extras.key = IdempotencyKey(
      key, digest: Checksum(of: change.values.bytes[...]).value)
    return change
  }

  @Test func nobodySeesAValueBeforeItIsCommitted() throws {
    let reader = try world.subscribe(.subject(named: "s"))
    let outcome = world.submit(Change(to: name("s"), values: batch([1])))
    world.clock.settle(world.loops)
    #expect(outcome.value == nil && reader.take() == [])
    world.settle()
    #expect(outcome.receipt?.count == 1 && reader.take() == ["s=1"])
  }

  @Test func whatArrivesDuringACommitFormsOneGroup() {
    world.submit(Change(to: name("s"), values: batch([0])))
    world.clock.settle(world.loops)
    let later = (1...5).map { world.submit(Change(to: name("s\($0)"), values: batch([JSON($0)]))) }
    for _ in 0..<2 {
      world.store.answer()
      world.clock.settle(world.loops)
    }
    #expect(later.map(\.receipt?.position.sequence) == [2, 3, 4, 5, 6])
  }

  @Test func aFinishThatTheStoreFailsLeavesTheSubjectOpen() {
    let finish = world.submit(Change(to: name("s"), ending: .finished))
    let value = world.submit(Change(to: name("s"), values: batch([1])))
    world.clock.settle(world.loops)
    world.store.answer(failing: true)
    world.settle()
    #expect(finish.refusal == .unavailable(StoreError("the disk is failing")))
    #expect(value.receipt?.count == 1)
  }

  @Test func ofTwoRacingValuesAFutureTakesTheFirst() throws {
    try world.define("s", ["kind": "future"])
    let outcomes = [1, 2].map { world.submit(Change(to: name("s"), values: batch([JSON($0)]))) }
    world.settle()
    #expect(outcomes.map(\.refusal) == [nil, .completed])
  }

  @Test func aRefusedFirstUseCreatesNothing() throws {
    try world.define("*", ["kind": "future"])
    #expect(world.publish("s", 1, 2).refusal == .completed)
    #expect(world.port.subjects.directory.status(of: name("s")) == nil)
  }

  @Test func blockedPublishesGoInTheOrderTheyCame() throws {
    try world.define("s", blockAtTwo)
    let reader = try world.subscribe(.subject(named: "s"), demand: 0)
    world.publish("s", 0, 1)
    let (large, small) = (world.publish("s", 2, 3), world.publish("s", 4))
    world.request(1, for: reader)
    #expect(large.value == nil && small.value == nil)
    world.request(9, for: reader)
    #expect(reader.take() == ["s=0", "s=1", "s=2", "s=3", "s=4"])
  }

  @Test func aBlockedPublishIsLookedAtAgainWhenTheSubjectChanges() throws {
    try world.define("s", blockAtTwo)
    _ = try world.subscribe(.subject(named: "s"), demand: 0)
    world.publish("s", 0, 1)
    let first = world.publish("s", 2)
    try world.define("s", ["retain": ["values": 3], "whenFull": "block"])
    let second = world.publish("s", 3)
    world.end("s", .finished)
    #expect(first.receipt?.count == 1 && second.refusal == .completed)
  }

  @Test func aSubjectThatBeginsToBlockWaitsOnlyForWhatIsUntaken() throws {
    let reader = try world.subscribe(.subject(named: "s"))
    world.publish("s", 0, 1, 2)
    try world.define("s", blockAtTwo)
    #expect(world.publish("s", 3, 4).receipt?.count == 2)
    #expect(reader.take().count == 5)
  }

  @Test func aReaderThatHoldsAFullSubjectForFiveMinutesOverflows() throws {
    try world.define("s", blockAtTwo)
    let stuck = try world.subscribe(.subject(named: "s"), demand: 0)
    let lively = try world.subscribe(.subject(named: "s"))
    world.publish("s", 0, 1)
    let held = world.publish("s", 2)
    world.wait(.seconds(299))
    #expect(held.value == nil && stuck.take() == [])
    world.wait(.seconds(2))
    #expect(stuck.take() == ["overflow"] && lively.take() == ["s=0", "s=1", "s=2"])
  }

  @Test func ageNeverShedsWhatABlockingSubjectsReaderHasYetToTake() throws {
    try world.define("s", ["retain": ["age": "1s"], "whenFull": "block"])
    let reader = try world.subscribe(.subject(named: "s"), demand: 0)
    world.publish("s", 1)
    world.wait(.seconds(10))
    world.request(1, for: reader)
    #expect(reader.take() == ["s=1"])
    #expect(world.port.subjects.directory.status(of: name("s"))?.retained == 0)
  }

  @Test func aKeyIsRememberedForTenMinutesAndOnlyOnSuccess() {
    world.submit(keyed("k", 1))
    world.clock.settle(world.loops)
    world.store.answer(failing: true)
    let (first, racing, other) = (
      world.submit(keyed("k", 1)), world.submit(keyed("k", 1)), world.submit(keyed("k", 2))
    )
    world.settle()
    #expect(
      first.receipt?.count == 1 && racing.receipt == first.receipt && other.refusal == .keyReused)
    world.wait(.minutes(11))
    world.submit(keyed("k", 2))
    world.settle()
    #expect(world.store.journal.count == 2)
  }

  @Test func anUnusedSubjectLingersAndAWrittenOneExpires() throws {
    try world.define("*", ["expire": "2m"])
    try world.subscribe(.subject(named: "unused")).subscription.close()
    world.publish("written", 1)
    func names() -> [String] { world.port.subjects.directory.names.map(\.description).sorted() }
    world.wait(.seconds(29))
    #expect(names() == ["unused", "written"])
    world.wait(.seconds(2))
    #expect(names() == ["written"])
    world.wait(.seconds(90))
    #expect(names() == [])
  }

  @Test func theDefaultsOfAPatternGiveAFirstSubscriberTheInitialValue() throws {
    try world.define("room.*", ["kind": "currentValue", "initial": "off"])
    #expect(try world.subscribe(.subject(named: "room.a")).take() == [#"room.a="off""#])
  }

  @Test func valuesThatLeftMemoryAreReadBackEvenIfTheStoreFailsAtFirst() throws {
    var limits = Limits()
    limits.memory = 1000
    let world = World(limits: limits, isPersistent: true)
    let reader = try world.subscribe(.subject(named: "s"), demand: 0)
    for number in 0..<50 { world.publish("s", JSON(number)) }
    world.port.subscriptions.carryOut(.request(.unlimited), for: reader.subscription.status.id) {
      _ in
    }
    world.clock.settle(world.loops)
    world.store.answer(failing: true)
    world.settle()
    #expect(reader.take() == [])
    world.wait(.seconds(1))
    #expect(reader.take() == (0..<50).map { "s=\($0)" })
  }
}
