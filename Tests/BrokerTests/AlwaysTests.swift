import Broker
import Core
import JSON
import Log
import Subjects
import TestSupport
import Testing

/// `always` runs across crashes and restarts.
struct AlwaysTests {
  private let world = World(isPersistent: true)
  private let sum: JSON = ["scan": ["initial": 0, "next": "$acc + ."]]

  private func define(_ operators: JSON..., source: JSON = ["subject": "s"], as name: String = "p")
    throws
  {
    try world.define(
      pipeline: name,
      ["source": source, "operators": .array(operators), "share": ["connect": "always"]])
  }

  /// The subject holds so little that a value taken and not committed would be gone after a crash.
  @Test(arguments: 1...25) func eachValueCountsOnceWheneverItCrashes(seed: Int) throws {
    var random = SeededRandom(seed: seed)
    try world.define("s", ["retain": ["values": 3], "whenFull": "block"])
    let grouped: JSON = ["groupBy": ["key": ". % 3", "operators": [sum, ["collect": 2]]]]
    try define(grouped)
    try define(["map": ".[]"], sum, source: ["pipeline": "p"], as: "outer")
    for step in 0..<400 {
      switch random.number(in: 0..<100) {
      case ..<15: world.submit(Change(to: name("s"), values: batch([JSON(step)])))
      case ..<55: random.pick(world.loops).runPass()
      case ..<90 where world.store.waitingCount > 0:
        world.store.answer(failing: random.chance(oneIn: 10))
      case 90..<97: world.clock.advance(by: .milliseconds(150), running: world.loops)
      case 97...:
        world.store.silence()
        while world.store.waitingCount > 0 { world.store.answer(failing: random.chance(oneIn: 2)) }
        try world.crash()
      default: break
      }
    }
    for _ in 0..<3 { world.wait(.seconds(1)) }

    #expect(world.port.subjects.directory.status(of: name("s"))?.published ?? 0 > 10)
    var (sums, pairs, expected) = ([0, 0, 0], [[JSON]](repeating: [], count: 3), [JSON]())
    let incarnation = world.port.subjects.directory.status(of: name("s"))?.last?.incarnation
    let published = world.store.journal.filter { $0.incarnation == incarnation }.map {
      JSON(minified: $0.bytes)
    }
    for value in published.compactMap(\.int) {
      sums[value % 3] += value
      pairs[value % 3].append(JSON(sums[value % 3]))
      guard pairs[value % 3].count == 2 else { continue }
      expected.append(.array(pairs[value % 3]))
      pairs[value % 3] = []
    }
    #expect(try world.stored(pipeline: "p") == expected)
    let total = expected.flatMap { $0.array ?? [] }.compactMap(\.int).reduce(0, +)
    #expect(try world.stored(pipeline: "outer").last == JSON(total))
  }

  @Test func timersPauseWhileWeirIsDown() throws {
    try define(["debounce": "10s"])
    world.publish("s", 1)
    world.wait(.seconds(4))
    try world.restart(downFor: .hours(1))
    world.wait(.milliseconds(5999))
    #expect(try world.stored(pipeline: "p") == [])
    world.wait(.milliseconds(1))
    #expect(try world.stored(pipeline: "p") == [1])
  }

  @Test func aCrashGivesATimerLittleOfItsTimeBack() throws {
    try define(["delay": "20s"])
    world.publish("s", 1)
    for _ in 0..<15 { world.wait(.seconds(1)) }
    try world.crash()
    world.wait(.seconds(4))
    #expect(try world.stored(pipeline: "p") == [])
    world.wait(.seconds(5))
    #expect(try world.stored(pipeline: "p") == [1])
  }

  @Test func aValueSavesOnlyItsOwnGroup() throws {
    try define(["groupBy": ["key": ".", "operators": [sum]]])
    world.submit(Change(to: name("s"), values: batch((1...500).map { JSON($0) })))
    world.wait(.seconds(1))
    let before = world.store.partsSaved
    world.publish("s", 7)
    #expect(world.store.partsSaved - before == 1)
    try world.crash()
    world.publish("s", 7, 8)
    #expect(try world.stored(pipeline: "p").suffix(3) == [14, 21, 16])
  }

  @Test func aBacklogIsWorkedOffInFewCheckpoints() throws {
    try define(["groupBy": ["key": ". % 100", "operators": [sum]]])
    let before = world.store.partsSaved
    world.submit(Change(to: name("s"), values: batch((0..<20_000).map { JSON($0) })))
    // The store answers at once, so no commit waits for the one before it.
    for _ in 0..<500 {
      if world.store.waitingCount > 0 { world.store.answer() }
      for loop in world.loops {
        loop.deliverMailAndFireTimers()
        loop.runJob()
      }
    }
    world.settle()
    #expect(world.store.partsSaved - before <= 200)
    #expect(try world.stored(pipeline: "p").count == 20_000)
  }

  @Test func aSkippedValueAndItsWarningSurviveACrash() throws {
    try define(["tryScan": ["initial": 0, "next": "$acc + ."]])
    let reader = try world.subscribe(.pipeline(named: "p"), demand: 0)
    world.publish("s", 1, "poison", 2)
    try world.crash()
    let resumed = try world.subscribe(.pipeline(named: "p"), after: reader.firstID)
    #expect(resumed.take() == ["p=1", "warning(expression)", "p=3"])
    #expect(try world.failures(ofPipeline: "p") == ["poison"])
    try world.crash()
    #expect(try world.subscribe(.pipeline(named: "p"), after: resumed.lastID).take() == [])
  }

  @Test func aFinishedRunStaysFinished() throws {
    try define(source: ["sequence": [1, 2]])
    try world.crash()
    let reader = try world.subscribe(.pipeline(named: "p"), options: ReadOptions(from: .start))
    #expect(reader.take() == ["p=1", "p=2", "finished"])
    #expect(world.port.broker.pipelines.status(of: name("p"))?.runs == 0)
  }

  @Test func freshStateAfterARestartStillHasTheCurrentValues() throws {
    try world.define("limit", ["kind": "currentValue", "initial": 10])
    let combined: JSON = ["combineLatest": [["subject": "limit"]]]
    try define(combined)
    world.publish("s", 1)
    try world.crash()
    try world.define(always: "p", ["subject": "s"], combined, ["map": "add"], onChange: "discard")
    world.publish("s", 2)
    try world.crash()
    #expect(try world.stored(pipeline: "p") == [12])
    #expect(world.store.contents.state.owners.values.count { $0["run"] != nil } == 1)
  }

  @Test func assignWaitsForAFailingStore() throws {
    try define(["assign": "out"])
    world.submit(Change(to: name("s"), values: batch([1, 2])))
    for fails in [false, true, true] {
      world.clock.settle(world.loops)
      if world.store.waitingCount > 0 { world.store.answer(failing: fails) }
    }
    for _ in 0..<3 { world.wait(.seconds(1)) }
    #expect(world.stored("out") == [1, 2])
  }

  @Test func assignsOfWaitingValuesShareCommitsAndAllComeBeforeAFailure() throws {
    try define(["tryMap": ". + 0"], ["assign": "out"])
    let (numbers, before) = ((0..<1000).map { JSON($0) }, world.store.commits)
    world.submit(Change(to: name("s"), values: batch(numbers + ["poison"])))
    world.settle()
    #expect(world.store.commits - before < 30)
    #expect(world.stored("out") == numbers)
    #expect(try world.stored(pipeline: "p") == numbers)
  }

  @Test func assignTakesNothingAheadWhereThatWouldShow() throws {
    try define(["assign": "out"], ["prefix": 2])
    try world.define("total", ["kind": "currentValue", "initial": 0])
    let current: JSON = ["source": ["subject": "total"], "operators": ["first", ["map": ". + 1"]]]
    try define(
      ["flatMap": ["publisher": current, "maxPublishers": 1]], ["assign": "total"], as: "counter")
    world.publish("s", 1, 2, 3, 4)
    #expect(world.stored("out") == [1, 2])
    #expect(world.stored("total") == [0, 1, 2, 3, 4])
  }

  @Test(arguments: ["s", "*"]) func aCurrentValuesBacklogCountsWholeAfterACrash(source: String)
    throws
  {
    try world.define("s", ["kind": "currentValue"])
    try define(["collect": 5], source: ["subject": .string(source)])
    world.publish("s", 1, 2, 3)
    try world.crash()
    world.publish("s", 4, 5)
    #expect(try world.stored(pipeline: "p") == [[1, 2, 3, 4, 5]])
  }

  @Test func aBlockSubjectKeepsOldValuesForARunAcrossARestart() throws {
    try world.define("s", ["whenFull": "block", "retain": ["age": "1s"]])
    let slow: JSON = ["source": ["just": ["$jq": "$outer"]], "operators": [["delay": "1s"]]]
    try define(["flatMap": ["publisher": slow, "maxPublishers": 1]])
    world.publish("s", 1, 2, 3, 4)
    try world.restart(downFor: .minutes(1))
    for _ in 0..<5 { world.wait(.seconds(1)) }
    #expect(try world.stored(pipeline: "p") == [1, 2, 3, 4])
  }

  @Test func aManualRunIsDisconnectedByARestart() throws {
    try world.define(pipeline: "p", ["source": ["subject": "s"], "share": ["connect": "manual"]])
    try world.port.runs.setConnected(true, pipeline: name("p")) {}
    world.publish("s", 1)
    try world.restart()
    #expect(world.port.broker.pipelines.status(of: name("p"))?.runs == 0)
    #expect(try world.stored(pipeline: "p") == [])
  }
}
