import Core
import JSON
import Operators
import Signals
import Streams
import TestSupport
import Testing

struct RunTests {
  private let environment = FakeEnvironment()
  private let a: Name
  private let b: Name

  init() throws {
    a = try #require(Name("a"))
    b = try #require(Name("b"))
  }

  @Test func startingSubscribesButTakesNothing() throws {
    let definition = pipeline(["subject": "a"], ["merge": [["subject": "b"]]], "collect")
    let pipeline = try Pipeline(definition, limits: Limits())
    let run = pipeline.start(try pipeline.arguments(from: []), in: environment) {}
    #expect(environment.readers.map(\.subject) == ["a", "b"])
    #expect(environment.readers.allSatisfy { $0.demands.isEmpty })
    run.cancel()
    #expect(environment.isQuiet)
  }

  @Test func anUnchangedValueKeepsItsBytesAndItsHops() throws {
    let subscriber = try Subscriber(
      to: pipeline(["subject": "a"], ["filter": ".k"], "removeDuplicates", ["collect": 1]),
      in: environment)
    environment.publish(Array(#"{"k":"\u00e9","n":1.0E2}"#.utf8), to: a, hops: 3)
    subscriber.settle()
    #expect(subscriber.items.map { String(utf8: $0.encoded) } == [#"[{"k":"\u00e9","n":1.0E2}]"#])
    #expect(subscriber.items.map(\.hops) == [3])
  }

  @Test func anInnerPublisherInheritsTheHopsOfItsValue() throws {
    let subscriber = try Subscriber(
      to: pipeline(["subject": "a"], ["flatMap": ["just": 1]]), in: environment)
    environment.publish(JSON(1).encoded, to: a, hops: 5)
    subscriber.settle()
    #expect(subscriber.items.map(\.hops) == [5])
  }

  @Test(
    arguments: [
      ["switchToLatest": ["just": 1]], ["groupBy": ["key": ".", "operators": []]], "first",
      ["zip": [["just": 1]]], ["withLatestFrom": [["just": 1]]], ["window": ["count": 2]],
      "measureInterval", ["contains": 1],
    ] as [JSON])
  func aDerivedValueInheritsTheHops(stage: JSON) throws {
    let subscriber = try Subscriber(to: pipeline(["subject": "a"], stage), in: environment)
    environment.publish(JSON(1).encoded, to: a, hops: 5)
    subscriber.settle()
    #expect(subscriber.items.map(\.hops) == [5])
  }

  @Test func assertNoFailureLogsOnce() throws {
    _ = try Subscriber(to: pipeline(["fail": ["code": "x"]], "assertNoFailure"), in: environment)
    #expect(environment.logged == [#"assertNoFailure: {"code":"x"}"#])
  }

  @Test func gapsAddUpUntilThereIsDemand() throws {
    let subscriber = try Subscriber(to: pipeline(["subject": "a"]), in: environment, demand: 0)
    for missed in [2, 3] { environment.send(.signal(.gap(missed: missed, subject: a)), to: a) }
    environment.send(.signal(.reset(.restarted)), to: a)
    environment.publish(JSON(1).encoded, to: a)
    subscriber.settle()
    #expect(subscriber.events == [["at": 0, "reset": "restarted"]])
    subscriber.request(1)
    #expect(subscriber.events.dropFirst() == [["at": 0, "gap": 5], ["at": 0, "value": 1]])
  }

  @Test func aWaitingGapComesBeforeTheCompletion() throws {
    let subscriber = try Subscriber(to: pipeline(["subject": "a"]), in: environment, demand: 0)
    for missed in [2, nil] { environment.send(.signal(.gap(missed: missed, subject: a)), to: a) }
    environment.complete(a, with: .finished)
    subscriber.settle()
    #expect(subscriber.events == [["at": 0, "gap": .null], ["at": 0, "finish": true]])
  }

  @Test func waitingGapsAreBoundedAndLoseNoCount() throws {
    let subscriber = try Subscriber(to: pipeline(["subject": "a"]), in: environment, demand: 0)
    for name in (0..<1000).compactMap({ Name("s\($0)") }) {
      environment.send(.signal(.gap(missed: 1, subject: name)), to: a)
    }
    subscriber.settle()
    subscriber.request(1)
    #expect(subscriber.events.count < 300)
    #expect(subscriber.events.compactMap { $0["gap"]?.int }.reduce(0, +) == 1000)
  }

  @Test func aValueWaitsIfDemandEndsWithTheWarningBeforeIt() throws {
    let pipeline = try Pipeline(
      pipeline(["sequence": ["x", 1]], ["map": ". + 1"]), limits: Limits())
    let run = pipeline.start(try pipeline.arguments(from: []), in: environment) {}
    let events = [true, false, true, false].map {
      "\(run.poll(demand: $0))".replacing("signal(Signals.Signal.", with: "").prefix(7)
    }
    #expect(events == ["warning", "pending", "value(S", "complet"])
  }

  @Test(arguments: [["merge": []], ["flatMap": ["just": 1]], ["map": "., ."]] as [JSON])
  func aReaderIsToldOfNoDemandOnlyWhenThereIsNone(stage: JSON) throws {
    let subscriber = try Subscriber(to: pipeline(["subject": "a"], stage), in: environment)
    for number in 1...5 { environment.publish(JSON(number).encoded, to: a) }
    subscriber.settle()
    #expect(environment.readers.allSatisfy { !$0.demands.contains(false) })
  }

  @Test func aReaderIsToldWhenDemandRunsOut() throws {
    let subscriber = try Subscriber(
      to: pipeline(["subject": "a"], ["map": "."]), in: environment, demand: 1)
    environment.publish(JSON(1).encoded, to: a)
    subscriber.settle()
    #expect(environment.readers.first?.demands.last == false)
  }

  @Test func aBacklogIsOrderedByAgeFailureIncluded() throws {
    let subscriber = try Subscriber(
      to: pipeline(["merge": [["subject": "a"], ["subject": "b"]]]), in: environment)
    environment.publish(JSON(1).encoded, to: b)
    environment.publish(JSON(2).encoded, to: a)
    environment.complete(b, with: .failure(StreamError(code: "first", message: "")))
    environment.publish(JSON(3).encoded, to: a)
    environment.complete(a, with: .failure(StreamError(code: "second", message: "")))
    subscriber.settle()
    #expect(subscriber.values == [1, 2])
    #expect(subscriber.failureCode == "first")
  }

  @Test func aBusyInnerPublisherDoesNotStarveUpstream() throws {
    let subscriber = try Subscriber(
      to: pipeline(["subject": "a"], ["flatMap": ["subject": ["$jq": "."]]]), in: environment)
    environment.publish(JSON.string("b").encoded, to: a)
    subscriber.settle()
    environment.publish(JSON.string("c").encoded, to: a)
    for number in 1...5 { environment.publish(JSON(number).encoded, to: b) }
    _ = subscriber.subscription?.poll(demand: true)
    #expect(environment.readers.map(\.subject) == ["a", "b", "c"])
  }

  @Test(arguments: [
    pipeline(["timer": "100ms"]),
    pipeline("never", ["collect": ["every": "100ms", "empty": true]]),
  ])
  func lateTicksCountAsOneAndDoNotMoveThePeriod(definition: JSON) throws {
    let subscriber = try Subscriber(to: definition, in: environment)
    environment.clock.advance(by: .milliseconds(350), running: [])
    environment.advance(toMillisecond: 500)
    #expect(subscriber.events.map { $0["at"] } == [350, 400, 500])
  }
}
