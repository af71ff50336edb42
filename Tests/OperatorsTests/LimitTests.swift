import Core
import JSON
import Operators
import Streams
import Testing

struct LimitTests {
  private let environment = FakeEnvironment()

  private func range(_ count: Int) -> JSON { ["sequence": ["$jq": "[range(\(count))]"]] }

  @Test func onlyWokenInnerPublishersArePolled() throws {
    let inner: JSON = ["subject": ["$jq": #""s\(.)""#]]
    let subscriber = try Subscriber(
      to: pipeline(range(10_000), ["flatMap": inner]), in: environment)
    let polls = { environment.readers.reduce(0) { $0 + $1.demands.count } }
    let pollsBefore = polls()
    let yieldsBefore = subscriber.yields
    environment.publish(JSON(1).encoded, to: try #require(Name("s5000")))
    subscriber.settle()
    #expect(environment.readers.count == 10_000)
    #expect(subscriber.values == [1])
    #expect(polls() - pollsBefore == 2)
    #expect(subscriber.yields == yieldsBefore)
  }

  @Test func aRunThatEmitsNothingStillYields() throws {
    let subscriber = try Subscriber(to: pipeline(range(20_000), ["filter": "false"]))
    #expect(subscriber.yields >= 4)
  }

  @Test func retryingASourceThatFailsAtOnceStillYields() throws {
    let subscriber = try Subscriber(to: pipeline(["fail": "no"], ["retry": 5000]))
    #expect(subscriber.yields >= 4)
    #expect(subscriber.failureCode == "failure")
  }

  @Test func theWorkForAValueDoesNotGrowWithTheNumberOfGroups() throws {
    let name = try #require(Name("a"))
    let grouping: JSON = ["groupBy": ["key": ".", "operators": [["debounce": "1s"]], "idle": "1m"]]
    let steps = try [100, 10_000].map { count in
      let subscriber = try Subscriber(
        to: pipeline(range(count), ["append": ["subject": "a"]], grouping))
      subscriber.environment.advance(toMillisecond: 1000)
      let run = try #require(subscriber.subscription)
      let before = run.steps
      subscriber.environment.publish(JSON(50).encoded, to: name)
      subscriber.environment.advance(toMillisecond: 2000)
      #expect(subscriber.values.count == count + 1)
      return run.steps - before
    }
    #expect(steps[0] == steps[1])
  }

  @Test func delayHoldsAtMostTenThousandValues() throws {
    let subscriber = try Subscriber(to: pipeline(range(10_001), ["delay": "1s"]), in: environment)
    environment.advance(toMillisecond: 1999)
    #expect(subscriber.values.count == 10_000)
    environment.advance(toMillisecond: 2000)
    #expect(subscriber.values.count == 10_001)
  }

  @Test func aRunYieldsBetweenDearExpressions() throws {
    let dear: JSON = ["map": "last(range(30000))"]
    #expect(try Subscriber(to: pipeline(["just": 1], dear, dear, dear)).yields >= 3)
  }

  @Test func warningsGoOutBeforeManyCanQueue() throws {
    let subscriber = try Subscriber(to: pipeline(range(1000), ["map": "error"]))
    #expect(subscriber.events.count == 1001)
    #expect(subscriber.yields >= 10)
  }

  @Test(
    arguments: [
      [["flatMap": "never"]],
      [["flatMap": ["timer": "1s"]]],
      [["map": #""x" * 1000"#], "collect"],
      [["scan": ["initial": "", "next": #"$acc + "x" * 1000"#]], ["filter": "false"]],
      [["map": "range(5000)"]],
      [["groupBy": ["key": ".", "operators": ["first"]]]],
      [["map": #""x" * 1000"#], ["delay": "1s"]],
      [["map": #""x" * 1000"#], ["window": ["age": "1s"]], "ignoreOutput"],
      [["map": #""x" * 1000"#], ["buffer": ["size": 1000]], ["zip": ["never"]]],
      [["reduce": ["initial": "", "next": #"$acc + "x" * 1000"#]]],
    ] as [[JSON]])
  func aRunThatHoldsTooMuchFails(operators: [JSON]) throws {
    environment.limits.runMemory = 200_000
    let subscriber = try Subscriber(
      to: ["source": range(1000), "operators": .array(operators)], in: environment)
    #expect(subscriber.failureCode == "limit")
  }

  @Test func whatHasPassedThroughNoLongerCounts() throws {
    environment.limits.runMemory = 20_000
    let inner = pipeline(["sequence": [1, 2]], ["map": "., ."], ["collect": 3])
    let subscriber = try Subscriber(
      to: pipeline(["timer": "1ms"], ["flatMap": inner], ["combineLatest": [["just": 1]]]),
      in: environment)
    environment.advance(toMillisecond: 500)
    #expect(subscriber.values.count == 1000)
  }

  @Test func theArgumentsOfOneSubscriptionShareABudget() throws {
    environment.limits.expressionSteps = 10_000
    let dear = [JSON](repeating: ["$jq": "last(range(500))"], count: 200)
    let subscriber = try Subscriber(to: pipeline(["sequence": .array(dear)]), in: environment)
    #expect(subscriber.failureCode == "expression")
  }

  @Test func encodeSkipsTextThatOutgrowsAValue() throws {
    environment.limits.value = 8
    let subscriber = try Subscriber(
      to: pipeline(["sequence": ["abcdef", 1]], "encode"), in: environment)
    #expect(subscriber.events.first?["warning"]?["code"] == "limit")
    #expect(subscriber.values == ["1"])
  }

  @Test(
    arguments: [
      ["map": "."], ["merge": []], ["flatMap": ["just": 1]], ["switchToLatest": ["just": 1]],
      ["groupBy": ["key": ".", "operators": []]], ["append": "empty"], ["retry": 1], "first",
    ] as [JSON])
  func theLargestDefinitionRuns(stage: JSON) throws {
    let limits = Limits()
    var publisher: JSON = [
      "source": ["just": 1], "operators": .array(Array(repeating: stage, count: limits.operators)),
    ]
    for _ in 1..<limits.publisherDepth { publisher = ["merge": [publisher]] }
    #expect(try Subscriber(to: pipeline(publisher), savesPerRestore: 1).values == [1])
  }

  @Test func aDefinitionIsLimitedInLengthAndDepth() {
    let long: JSON = [
      "source": "never", "operators": .array(Array(repeating: "encode", count: 257)),
    ]
    let nested = pipeline((0..<17).reduce("never") { inner, _ in ["merge": [inner]] })
    let deep = pipeline(["just": (0..<300).reduce(1) { inner, _ in [inner] }])
    for definition in [long, nested, deep] {
      #expect(throws: DefinitionError.self) { try Pipeline(definition, limits: Limits()) }
    }
  }
}
