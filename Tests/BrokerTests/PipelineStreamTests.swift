import Broker
import Core
import JSON
import Log
import Subjects
import Testing

struct PipelineStreamTests {
  let world = World()

  func define(_ operators: JSON..., source: String = "s") throws {
    try world.define(
      pipeline: "p", ["source": ["subject": .string(source)], "operators": .array(operators)])
  }

  @Test func aResumeMayFallBetweenTheResultsOfOneValue() throws {
    try define(["map": ".[]"])
    let first = try world.subscribe(.pipeline(named: "p"), demand: 2)
    world.publish("s", [1, 2, 3], [4])
    #expect(first.take() == ["p=1", "p=2"])
    #expect(
      try world.subscribe(.pipeline(named: "p"), after: first.lastID).take() == ["p=3", "p=4"])
  }

  @Test func subscribersThatShareEvaluationsEachGetEverything() throws {
    try define(["filter": ". % 2 == 0"], ["map": "., . + 1"])
    let readers = try (0..<4).map {
      try world.subscribe(.pipeline(named: "p"), demand: $0 == 0 ? 3000 : nil)
    }
    world.submit(Change(to: name("s"), values: batch((0..<3000).map { JSON($0) })))
    world.settle()
    for reader in readers { #expect(reader.take() == (0..<3000).map { "p=\($0)" }) }
  }

  @Test func subscribersAtDifferentPlacesEachGetTheirOwnResults() throws {
    try define(["filter": ". % 3 != 0"], ["map": "., -."])
    let readers = try (0..<3).map { _ in try world.subscribe(.pipeline(named: "p"), demand: 0) }
    for value in 0..<300 {
      world.publish("s", JSON(value))
      for (lag, reader) in zip([1, 7, 100], readers) where (value + 1).isMultiple(of: lag) {
        world.request(2 * lag - 1, for: reader)
      }
    }
    let expected = (0..<300).filter { $0 % 3 != 0 }.flatMap { ["p=\($0)", "p=-\($0)"] }
    for reader in readers {
      world.request(1000, for: reader)
      #expect(reader.take() == expected)
    }
  }

  @Test func subscribersDoNotShareRandomNumbers() throws {
    try define(["map": "random"])
    let readers = try (0..<2).map { _ in try world.subscribe(.pipeline(named: "p")) }
    world.publish("s", 0)
    #expect(readers[0].take() != readers[1].take())
  }

  @Test func aRedefinitionStartsSubscribersAfresh() throws {
    try world.define("s", ["kind": "currentValue", "initial": 1])
    try define(["map": ". * 2"])
    let reader = try world.subscribe(.pipeline(named: "p"))
    let before = reader.lastID
    try define(["map": ". * 3"])
    #expect(reader.take() == ["p=2", "reset(p,redefined)", "p=3"])
    #expect(
      try world.subscribe(.pipeline(named: "p"), after: before).take() == [
        "reset(p,redefined)", "p=3",
      ])
  }

  @Test func aRedefinitionThatDropsASubscribersParameterFailsIt() throws {
    try world.define(pipeline: "p", ["params": ["n": 1], "source": "never"])
    let reader = try world.subscribe(.pipeline(name("p"), [("n", "2")]))
    try world.define(pipeline: "p", ["source": "never"])
    #expect(reader.take() == ["reset(p,redefined)", "invalid_parameter"])
  }

  @Test(arguments: [["map": "."], ["prefix": 9]] as [JSON])
  func aFullSocketHoldsTheProducerBackThroughAPipeline(stage: JSON) throws {
    try world.define("s", ["retain": ["values": 1], "whenFull": "block"])
    try define(stage)
    let reader = try world.subscribe(.pipeline(named: "p"))
    reader.isWritable = false
    world.publish("s", 1)
    let held = world.publish("s", 2)
    #expect(held.value == nil)
    reader.isWritable = true
    world.settle()
    #expect(held.receipt != nil && reader.take() == ["p=1", "p=2"])
  }

  @Test func aTimerSkipsItsTicksWhileTheSocketIsFull() throws {
    try world.define(pipeline: "p", ["source": ["timer": "1s"]])
    let reader = try world.subscribe(.pipeline(named: "p"))
    reader.isWritable = false
    world.wait(.milliseconds(5500))
    reader.isWritable = true
    world.wait(.seconds(1))
    #expect(reader.take() == ["p=0"])
  }

  @Test func aRunGivesUpItsPlaceUnderTheLimitWhenItEnds() throws {
    var limits = Limits()
    limits.runs = 1
    let world = World(limits: limits)
    try world.define(pipeline: "p", ["source": "never"])
    let first = try world.subscribe(.pipeline(named: "p"))
    #expect(throws: BrokerError.self) { try world.subscribe(.pipeline(named: "p")) }
    first.subscription.close()
    #expect(try world.subscribe(.pipeline(named: "p")).take() == [])
  }

  @Test func deletingASubjectAccountsForWhatWaitedAndFailsAtOnce() throws {
    try define(["map": "."])
    let readers = try [.subject(named: "s"), .pipeline(named: "p")].map {
      try world.subscribe($0, demand: 1)
    }
    world.publish("s", 1, 2, 3)
    world.end("s", .deleted)
    #expect(
      readers.map { $0.take() } == [
        ["s=1", "gap(s,2)", "deleted"], ["p=1", "gap(p,2)", "deleted"],
      ])
  }

  @Test(arguments: [
    (Ending.deleted, "deleted"), (.failed(error: Array(#"{"code":"x"}"#.utf8)), "x"),
  ])
  func aFailureDropsTheResultsThatWaitForDemand(ending: Ending, code: String) throws {
    try define(["map": ".[]"])
    let reader = try world.subscribe(.pipeline(named: "p"), demand: 1)
    world.publish("s", [1, 2, 3])
    world.end("s", ending)
    #expect(reader.take() == ["p=1", code])
  }

  @Test func aFinishWaitsForTheResults() throws {
    try define(["map": ".[]"])
    let reader = try world.subscribe(.pipeline(named: "p"), demand: 1)
    world.publish("s", [1, 2])
    world.end("s", .finished)
    world.request(1, for: reader)
    #expect(reader.take() == ["p=1", "p=2", "finished"])
  }

  @Test func aLargeArrayIsSplitWhole() throws {
    try define(["map": ".[]"])
    let reader = try world.subscribe(.pipeline(named: "p"), demand: 2)
    world.publish("s", .array(Array(repeating: 1, count: 100_000)))
    #expect(reader.take() == ["p=1", "p=1"])
  }

  @Test func theOrderOfMembersIsNoRedefinition() throws {
    try define(["scan": ["initial": 0, "next": "."]])
    let reader = try world.subscribe(.pipeline(named: "p"))
    try define(["scan": ["next": ".", "initial": 0]])
    #expect(reader.take() == [])
  }

  @Test func tracesAreCountedWhileTheSocketIsFull() throws {
    var request = SubscriptionRequest(
      .run(
        try world.port.broker.compiler.compile(["source": ["subject": "s"], "operators": ["count"]]
        ), []))
    request.isTraced = true
    let reader = try Recorder(request, on: world.port)
    reader.isWritable = false
    world.publish("s", 1, 2)
    reader.isWritable = true
    world.publish("s", 3)
    #expect(reader.take() == ["trace(/source,3,2)"])
  }

  @Test func aPipelineCannotPublishMoreThanAValuesLimit() throws {
    var limits = Limits()
    limits.value = 8
    let world = World(limits: limits)
    try world.define(
      pipeline: "p",
      ["source": ["sequence": [100, 200, 300]], "operators": ["collect", ["assign": "out"]]])
    #expect(
      try world.subscribe(.pipeline(named: "p")).take() == [
        "warning(limit)", "p=[100,200,300]", "finished",
      ])
    #expect(world.store.journal.isEmpty)
  }
}
