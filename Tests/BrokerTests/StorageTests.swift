import Broker
import Core
import JSON
import Log
import Subjects
import TestSupport
import Testing

/// Subjects on a store that outlives the process. After a restart every value is on disk only.
struct StorageTests {
  private let world = World(isPersistent: true)

  private func status(_ subject: String) -> SubjectStatus? {
    world.port.subjects.directory.status(of: name(subject))
  }

  private func publish(_ numbers: Range<Int>, to subject: String = "s") {
    world.submit(Change(to: name(subject), values: batch(numbers.map { JSON($0) })))
    world.settle()
  }

  @Test func theCountStaysExactWhileTheOldestValuesAreOnDisk() throws {
    try world.define("s", ["retain": ["values": 3000]])
    publish(0..<3000)
    try world.crash()
    for start in stride(from: 3000, to: 6300, by: 300) {
      publish(start..<start + 300)
      #expect(status("s")?.retained == 3000)
    }
    try world.crash()
    #expect(world.stored("s") == (3300..<6300).map { JSON($0) })
  }

  @Test func loweringRetentionShedsFromDiskForGood() throws {
    publish(100..<200)
    try world.crash()
    try world.define("s", ["retain": ["bytes": 9]])
    #expect(status("s")?.retained == 3)
    try world.define("s", [:])
    try world.crash()
    #expect(world.stored("s") == [197, 198, 199])
  }

  @Test func valuesAgeWhileWeirIsDown() throws {
    try world.define("s", ["retain": ["age": "1h"]])
    publish(0..<2)
    world.clock.move(to: world.clock.now + .minutes(40))
    publish(2..<4)
    try world.crash(downFor: .minutes(30))
    #expect(world.stored("s") == [2, 3])
  }

  @Test func aSubjectExpiresByItsLastUseEvenAcrossARestart() throws {
    try world.define("*", ["expire": "10s"])
    publish(0..<1, to: "unread")
    publish(0..<1, to: "read")
    let reader = try world.subscribe(.events("read", "un.*"))
    world.wait(.seconds(6))
    try world.crash()
    world.wait(.seconds(6))
    #expect(status("unread") == nil && status("read") != nil)
    try world.crash()
    #expect(status("unread") == nil)
    withExtendedLifetime(reader) {}
  }

  @Test func aStartingTimeIsFoundOnDiskAndItsFirstIDResumes() throws {
    for number in 0..<6 {
      publish(number..<number + 1)
      world.wait(.seconds(1))
    }
    try world.crash()
    let from = ReadOptions(from: .ago(.milliseconds(3500)))
    let reader = try world.subscribe(.subject(named: "s"), options: from)
    #expect(reader.take() == ["s=3", "s=4", "s=5"])
    world.wait(.seconds(5))
    let resumed = try world.subscribe(.subject(named: "s"), options: from, after: reader.firstID)
    #expect(resumed.take() == ["s=3", "s=4", "s=5"])
  }

  @Test func aMergeOfStoredAndRecentValuesKeepsTheirOrder() throws {
    for number in 0..<4 { publish(number..<number + 1, to: number.isMultiple(of: 2) ? "a" : "b") }
    try world.crash()
    publish(4..<5, to: "c")
    let sources = ["c", "b", "a"].map {
      ["subject": ["name": .string($0), "from": "start"]] as JSON
    }
    try world.define(pipeline: "p", ["source": ["merge": .array(sources)]])
    #expect(try world.subscribe(.pipeline(named: "p")).take() == (0..<5).map { "p=\($0)" })
  }

  @Test func aBlockSubjectMakesRoomAsItsReaderAdvancesOnDisk() throws {
    try world.define("s", ["retain": ["bytes": 30], "whenFull": "block"])
    publish(100..<110)
    try world.crash()
    let reader = try world.subscribe(.subject(named: "s"), demand: 0, options: .init(from: .start))
    let outcome = world.publish("s", 110, 111)
    world.request(1, for: reader)
    #expect(outcome.value == nil)
    world.request(1, for: reader)
    #expect(outcome.receipt?.count == 2)
  }

  @Test func becomingDurableStoresWhatIsRetained() throws {
    publish(0..<2)
    try world.define("s", ["durable": false])
    publish(2..<4)
    try world.define("s", [:])
    publish(4..<5)
    try world.crash()
    #expect(world.stored("s") == [0, 1, 2, 3, 4])
    try world.define("s", ["durable": false])
    try world.crash()
    #expect(status("s")?.published == 0)
  }

  @Test func aPatternLearnsOfSubjectsThatWentBeforeOrWithARestart() throws {
    try world.define("x.volatile", ["durable": false, "kind": "currentValue", "initial": 9])
    let reader = try world.subscribe(.events("x.*"), demand: 0)
    for subject in ["x.deleted", "x.volatile", "x.kept"] { publish(0..<1, to: subject) }
    world.end("x.deleted", .deleted)
    try world.crash()
    try world.crash()
    let events = try world.subscribe(.events("x.*"), after: reader.firstID).take()
    #expect(
      events == [
        "x.kept=0", "reset(x.deleted,restarted)", "reset(x.volatile,restarted)", "x.volatile=9",
      ])
  }

  @Test func aKeyLastsTenMinutesAcrossRestarts() throws {
    var change = Change(to: name("s"), values: batch([1]))
    change.extras.key = IdempotencyKey("k", digest: 7)
    func publish() -> Receipt? {
      let outcome = world.submit(change)
      world.settle()
      return outcome.receipt
    }
    let first = try #require(publish())
    try world.crash(downFor: .minutes(9))
    #expect(publish() == first)
    try world.crash(downFor: .minutes(2))
    #expect(publish()?.position.offset == 2)
  }

  @Test func aFailingStoreIsReportedUntilItWorksAndThenCatchesUp() throws {
    try world.define("volatile", ["durable": false])
    var refusal: Result<Bool, Refusal>?
    world.port.subjects.editor.define(name("s"), as: SubjectSettings()) { refusal = $0 }
    world.clock.settle(world.loops)
    world.store.answer(failing: true)
    world.settle()
    #expect(refusal == .failure(.unavailable(StoreError("the disk is failing"))))
    #expect(world.publish("volatile", 1).receipt != nil)
    #expect(world.port.subjects.failure != nil)
    world.wait(.milliseconds(1100))
    #expect(world.port.subjects.failure == nil)
    try world.crash()
    #expect(status("s") != nil)
  }

  @Test func anInitialValueThatCouldNotBeStoredIsPublishedLater() throws {
    var settings = SubjectSettings()
    settings.kind = .currentValue(initial: JSON(5).encoded)
    world.port.subjects.editor.define(name("s"), as: settings) { _ in }
    world.clock.settle(world.loops)
    world.store.answer(failing: true)
    world.wait(.milliseconds(1100))
    #expect(world.stored("s") == [5])
  }

  @Test func aResumeBetweenTheResetsOfARestartMissesNone() throws {
    try world.define("x.*", ["durable": false])
    let reader = try world.subscribe(.events("x.*"))
    for subject in ["x.a", "x.b"] { publish(0..<1, to: subject) }
    try world.crash()
    let first = try world.subscribe(.events("x.*"), after: reader.lastID).events[0]
    let rest = try world.subscribe(.events("x.*"), after: first.id).take()
    #expect(Set([first.summary] + rest) == ["reset(x.a,restarted)", "reset(x.b,restarted)"])
  }

  @Test func theDiskLimitShedsOnlyItsShareOfSmallValuesAndNeverTheNewest() throws {
    var limits = Limits()
    limits.disk = 256 << 10
    let world = World(limits: limits, isPersistent: true)
    world.publish("lone", .string(String(repeating: "x", count: 20_000)))
    for step in 0..<2500 {
      world.publish("s", 1)
      if step.isMultiple(of: 100) { world.wait(.seconds(1)) }
    }
    #expect((500..<2500).contains(world.stored("s").count))
    #expect(world.stored("lone").count == 1)
  }

  @Test func aCommitWaitsBrieflyForThoseWhoWereInTheLast() {
    let world = World(isPersistent: true, groupCommitDelay: .milliseconds(1))
    func answered(of count: Int) -> () -> Int {
      let outcomes = (0..<count).map { _ in world.submit(Change(to: name("s"), values: batch([1])))
      }
      world.settle()
      return { outcomes.count { $0.receipt != nil } }
    }
    #expect(answered(of: 3)() == 3)
    let early = answered(of: 2)
    #expect(early() == 0)
    #expect(answered(of: 1)() == 1 && early() == 2)
    let last = answered(of: 1)
    world.wait(.milliseconds(1))
    #expect(last() == 1)
    #expect(answered(of: 1)() == 1)
  }

  @Test func theDiskLimitHoldsAmongMoreLogsThanAreLookedAtAtOnce() throws {
    var limits = Limits()
    limits.disk = 16 << 20
    let world = World(limits: limits, isPersistent: true)
    let filler = JSON.string(String(repeating: "x", count: 1000))
    for round in 0..<4 {
      let values = batch((0..<4).map { [JSON(4 * round + $0), filler] })
      for number in 0..<1500 { world.submit(Change(to: name("s.\(number)"), values: values)) }
      world.wait(.seconds(2))
    }
    let kept = (0..<1500).map {
      world.port.subjects.directory.status(of: name("s.\($0)"))?.retained ?? 0
    }
    #expect(kept.allSatisfy { $0 > 0 } && (6000..<16_000).contains(kept.reduce(0, +)))
    #expect(world.stored("s.7").last?.array?[0] == 15)
  }

  @Test func theLargestLogGivesWayOnDisk() throws {
    var limits = Limits()
    limits.disk = 2 << 20
    let world = World(limits: limits, isPersistent: true)
    let filler = JSON.string(String(repeating: "x", count: 20_000))
    world.publish("small", filler, filler)
    for number in 0..<400 {
      world.publish("large", [JSON(number), filler])
      if number == 200 { try world.crash() }
    }
    world.wait(.seconds(2))
    let kept = world.stored("large").compactMap { $0.array?[0].int }
    #expect(kept == Array(400 - kept.count..<400) && kept.count > 60)
    #expect(world.stored("small").count == 2)
    let files = try #require(world.store.folder).files()
    #expect(files.values.reduce(0) { $0 + $1.count } <= limits.disk)
  }
}
