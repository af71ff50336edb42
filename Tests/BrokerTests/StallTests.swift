import Broker
import Core
import JSON
import Log
import Signals
import Streams
import Subjects
import TestSupport
import Testing

/// A failure that no value accounts for stops an `always` run, and takes nothing from it.
struct StallTests {
  private let world = World(isPersistent: true)

  @Test func itWaitsTwiceAsLongEachTimeUpToAMinute() throws {
    try world.define(always: "p", ["fail": "no"])
    let reader = try world.subscribe(.pipeline(named: "p"))
    var attempts: [Int] = []
    for second in 1...190 {
      world.wait(.seconds(1))
      if !reader.take().isEmpty { attempts.append(second) }
    }
    #expect(attempts == [1, 3, 7, 15, 31, 63, 123, 183])
  }

  @Test func whatCameBeforeAFailureIsCountedAndItsStateOutlivesACrash() throws {
    try world.define(always: "p", ["subject": "s"], Sample.sum)
    world.submit(
      Change(
        to: name("s"), values: batch([1, 2]), ending: .failed(error: Array(#"{"code":"x"}"#.utf8))))
    world.settle()
    #expect(
      try world.stored(pipeline: "p") == [1, 3] && world.activity(ofPipeline: "p") == .stalled)
    try world.crash()
    world.end("s", .deleted)
    world.publish("s", 4)
    world.wait(.seconds(1))
    #expect(try world.stored(pipeline: "p") == [1, 3, 7])
  }

  @Test func aTimeoutDoesNotRunOutWhileTheRunIsStalled() throws {
    try world.define(
      always: "p", ["merge": [["subject": "s"], ["subject": "side"]]], ["timeout": "500ms"])
    world.end("side", .deleted)
    world.wait(.milliseconds(1400))
    world.publish("s", 1)
    #expect(try world.stored(pipeline: "p") == [1])
    world.wait(.milliseconds(500))
    #expect(world.activity(ofPipeline: "p") == .finished)
  }

  @Test func anEditTriesAtOnceAndGetsTheValueThatARetryGaveUpOn() throws {
    try world.define(
      always: "p", ["subject": "s"], ["tryMap": "tonumber"], Sample.sum, ["retry": 0])
    world.publish("s", "1", "two", "3")
    #expect(world.activity(ofPipeline: "p") == .stalled)
    try world.define(
      always: "p", ["subject": "s"], ["tryMap": "tonumber? // 2"], Sample.sum, ["retry": 0])
    #expect(
      try world.stored(pipeline: "p") == [1, 3, 6] && world.activity(ofPipeline: "p") == .running)
  }

  @Test func aRunOverItsMemoryHandsOnWhatItHoldsAndThenGoesOn() throws {
    var limits = Limits()
    limits.runMemory = 8 << 10
    let world = World(limits: limits)
    try world.define(always: "p", ["subject": "s"], ["delay": "100ms"])
    world.publish("s", all: Sample.numbers(0..<100))
    #expect(world.port.broker.pipelines.status(of: name("p"))?.lastError?.code == "limit")
    for _ in 0..<20 { world.wait(.seconds(1)) }
    #expect(try world.stored(pipeline: "p") == Sample.numbers(0..<100))
  }

  @Test func aRetryHoldsItsSourceWhileItWaitsEvenAcrossACrash() throws {
    try world.define("s", ["retain": ["values": 2]])
    let retry: JSON = ["retry": ["times": 5, "delay": "10s"]]
    try world.define(always: "p", ["subject": "s"], ["tryMap": "tonumber"], Sample.sum, retry)
    world.publish("s", "5", "poison", "1", "1", "1", "1")
    world.wait(.seconds(1))
    try world.crash()
    world.wait(.seconds(10))
    #expect(try world.stored(pipeline: "p") == [5, 1, 2, 3, 4])
  }

  @Test func aDefinitionThatCannotBeSubscribedToKeepsTheStateUntilItIsMended() throws {
    try world.define("s", ["retain": ["values": 2]])
    try world.define(always: "p", ["subject": "s"], Sample.sum, ["delay": "0ms"])
    world.publish("s", 10)
    world.wait(.seconds(1))
    try world.define(always: "p", ["subject": "s"], Sample.sum, ["delay": ["$jq": "error"]])
    world.publish("s", 1, 1, 1, 1)
    try world.crash()
    #expect(world.activity(ofPipeline: "p") == .stalled)
    try world.define(always: "p", ["subject": "s"], Sample.sum, ["delay": "1ms"])
    world.wait(.seconds(1))
    #expect(try world.stored(pipeline: "p") == [10, 11, 12, 13, 14])
  }

  @Test func aFilterThatIsAddedBeforeTheFailingOperatorClearsAStall() throws {
    let (number, retry): (JSON, JSON) = (["tryMap": ". + 0"], ["retry": 0])
    try world.define(always: "p", ["subject": "s"], number, Sample.sum, retry)
    world.publish("s", 1, "bad", 2)
    try world.define(
      always: "p", ["subject": "s"], ["filter": #"type == "number""#], number, Sample.sum, retry)
    #expect(
      try world.stored(pipeline: "p") == [1, 3] && world.activity(ofPipeline: "p") == .running)
  }

  @Test func addingIdleFreesARunThatHasTooManyGroups() throws {
    var limits = Limits()
    limits.runMemory = 64 << 10
    let world = World(limits: limits)
    try world.define(
      always: "p", ["subject": "s"], ["groupBy": ["key": ".", "operators": ["count"]]])
    for number in 0..<200 { world.publish("s", JSON(number)) }
    #expect(world.activity(ofPipeline: "p") == .stalled)
    try world.define(
      always: "p", ["subject": "s"],
      ["groupBy": ["key": ".", "idle": "50ms", "operators": ["count"]]])
    for _ in 0..<30 { world.wait(.seconds(1)) }
    #expect(try world.stored(pipeline: "p").count == 200)
  }

  @Test func aFailedAutoPipelineIsStartedAfreshForTheRunsThatStalledOnIt() throws {
    try world.define(
      pipeline: "u",
      ["source": ["subject": "s"], "operators": [["tryMap": ". + 0"]], "share": true])
    for name in ["p", "q"] { try world.define(always: name, ["pipeline": "u"], Sample.sum) }
    world.publish("s", 1, "bad")
    for _ in 0..<4 { world.wait(.seconds(1)) }
    world.publish("s", 2)
    #expect(try world.stored(pipeline: "p") == [1, 3] && world.stored(pipeline: "q") == [1, 3])
  }

  @Test func whatARetryCannotReadAgainIsAGap() throws {
    try world.define("s", ["retain": ["values": 1]])
    try world.define(
      always: "p", ["subject": "s"], ["delay": "1s"], ["tryMap": ". + 0"], ["retry": 1])
    let reader = try world.subscribe(.pipeline(named: "p"))
    world.publish("s", "bad", 1, 2, 3)
    world.wait(.milliseconds(500))
    for _ in 0..<3 { world.wait(.seconds(1)) }
    #expect(reader.take() == ["gap(p,?)", "p=3"])
  }
}
