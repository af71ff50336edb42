import Broker
import Core
import JSON
import Log
import Operators
import Subjects
import TestSupport
import Testing

/// What `onChange: keep` carries over, and what it refuses.
struct EditTests {
  private let world = World(isPersistent: true)
  private let s: JSON = ["subject": "s"]
  private let sum = Sample.sum

  private func conflict(_ edit: () throws -> Void) -> String? {
    do { try edit() } catch BrokerError.hasState(let conflict, _) { return conflict.pointer } catch
    {
      Issue.record(error)
    }
    return nil
  }

  private func grouped(by key: JSON) -> JSON { ["groupBy": ["key": key, "operators": [sum]]] }

  @Test func resultsThatWaitInARemovedOperatorStillGoOn() throws {
    try world.define(always: "p", s, ["map": ".[]"], Sample.slow, sum)
    world.publish("s", [1, 2, 3])
    try world.define(always: "p", s, ["filter": "false"], Sample.slow, sum)
    try world.crash()
    for _ in 0..<4 { world.wait(.seconds(1)) }
    #expect(try world.stored(pipeline: "p") == [1, 3, 6])
  }

  @Test func operatorsWithStateKeepItWhenTheyChangePlaces() throws {
    try world.define(always: "p", s, sum, "removeDuplicates")
    world.publish("s", 5)
    try world.define(
      always: "p", s, "removeDuplicates", ["tryScan": ["initial": 0, "next": "$acc + ."]])
    world.publish("s", 5, 1)
    #expect(try world.stored(pipeline: "p") == [5, 6])
  }

  @Test func anOperatorIsAddedToEveryGroupThatIsRunning() throws {
    try world.define(always: "p", s, grouped(by: ". % 2"))
    world.publish("s", 1, 2)
    try world.define(
      always: "p", s, ["groupBy": ["key": "(.%2)", "operators": [sum, ["collect": 2]]]])
    world.publish("s", 3, 4, 5, 6)
    #expect(try world.stored(pipeline: "p") == [1, 2, [4, 9], [6, 12]])
  }

  @Test(
    arguments: [
      (["merge": [["subject": "s"], ["subject": "t"]]], [1, 3, 6]),
      (["merge": [["subject": "t"], ["subject": "s"]]], [1, 3, 6]),
      (["subject": "*"], [1, 3, 6]),
      (["subject": ["name": "s", "from": "start"]], [1, 3, 6]),
      (["subject": "t"], [1]),
    ] as [(JSON, [JSON])])
  func aSourceKeepsItsPlaceWhereverItMoves(source: JSON, expected: [JSON]) throws {
    world.publish("t", 100)
    try world.define(always: "p", s, Sample.slow, sum)
    world.publish("s", 1, 2, 3)
    try world.define(always: "p", source, Sample.slow, sum)
    for _ in 0..<5 { world.wait(.seconds(1)) }
    #expect(try world.stored(pipeline: "p") == expected)
  }

  @Test func aRemovedSourceReleasesItsValuesAndLosesNoneOfTheOthers() throws {
    try world.define("*", ["retain": ["values": 2]])
    try world.define(always: "p", ["merge": [["subject": "t"], s]], Sample.slow)
    world.publish("s", 1, 2, 3, 4)
    world.publish("t", all: Sample.numbers(100..<110))
    try world.define(always: "p", s, Sample.slow)
    for _ in 0..<8 { world.wait(.seconds(1)) }
    #expect(try world.stored(pipeline: "p").filter { $0 < 100 } == [1, 2, 3, 4])
    #expect(world.stored("t") == [108, 109])
  }

  @Test func aSourceThatHasFinishedIsNotPlayedAgain() throws {
    try world.define(always: "p", ["merge": [["just": 100], s]], sum)
    try world.define(
      always: "p", ["merge": [["just": 100], s, ["just": 10]]], ["prepend": ["just": 5]], sum)
    world.publish("s", 1)
    #expect(try world.stored(pipeline: "p") == [100, 110, 111])
  }

  @Test func newArgumentsApplyToWhatHasBeenGathered() throws {
    try world.define(always: "p", s, ["dropFirst": 1], ["collect": 5])
    world.publish("s", 1, 2, 3)
    try world.define(always: "p", s, ["dropFirst": 2], ["collect": ["count": 2, "every": "1s"]])
    world.publish("s", 4)
    world.wait(.seconds(1))
    #expect(try world.stored(pipeline: "p") == [[2, 3], [4]])
  }

  @Test(arguments: [
    (".k", #" ."k" # the key"#, true), (".k", #"(.["k"])"#, true), (".k % 2", ".k % $n", true),
    (#""a\(.k)""#, #""\u0061\( .k )""#, true), (".k % 3", ".k % $n", false),
    (".k", ".k + 0", false),
    ("(.k) + (1)", ".k + 2", false),
  ])
  func keysAreComparedAfterParsingWithParametersFilledIn(old: String, new: String, isSame: Bool)
    throws
  {
    func define(_ key: String) throws {
      let group: JSON = ["groupBy": ["key": .string(key), "operators": ["count"]]]
      try world.define(
        pipeline: "p",
        ["params": ["n": 2], "source": s, "operators": [group], "share": ["connect": "always"]])
    }
    try define(old)
    world.publish("s", ["k": 1])
    #expect(conflict { try define(new) } == (isSame ? nil : "/operators/0"))
  }

  @Test func anInitialValueThatAParameterGivesCountsAsThatValue() throws {
    func define(start: JSON) throws {
      let scan: JSON = ["scan": ["initial": ["$jq": "$start"], "next": "$acc + ."]]
      try world.define(
        pipeline: "p",
        [
          "params": ["start": start], "source": s, "operators": [scan],
          "share": ["connect": "always"],
        ])
    }
    try world.define(always: "p", s, sum)
    world.publish("s", 1)
    #expect(conflict { try define(start: 0) } == nil)
    #expect(conflict { try define(start: 1) } == "/operators/0")
  }

  @Test func whatHoldsNothingMayChangeAndWhatHoldsSomethingMayNot() throws {
    let latest: JSON = ["combineLatest": [["subject": "a"], ["subject": "b"]]]
    try world.define(always: "p", s, sum, latest)
    #expect(conflict { try world.define(always: "p", s, sum, sum, latest) } == nil)
    world.publish("a", 1)
    #expect(
      conflict { try world.define(always: "p", s, sum, ["combineLatest": [["subject": "b"]]]) }
        == "/operators/2")
    world.publish("s", 1)
    #expect(conflict { try world.define(always: "p", s, sum, latest) } == "/operators/0")
  }

  @Test func stateWithinARemovedBranchIsRefused() throws {
    let branch: JSON = ["source": ["subject": "t"], "operators": [sum]]
    try world.define(always: "p", ["merge": [s, branch]])
    world.publish("t", 1)
    #expect(
      conflict { try world.define(always: "p", ["merge": [s]]) } == "/source/merge/1/operators/0")
  }

  @Test func aFinishedRunKeepsItsResultUnlessItIsGivenOtherSources() throws {
    try world.define(always: "p", ["sequence": [1, 2]], "count")
    try world.define(always: "p", ["sequence": [1, 2]], "count", ["map": "-."])
    try world.define(
      always: "p", ["sequence": [1, 2]], "count", ["map": "-."], onChange: "rebuild")
    try world.crash()
    #expect(try world.stored(pipeline: "p") == [2] && world.activity(ofPipeline: "p") == .finished)
    try world.define(always: "p", ["sequence": [1, 2, 3]], "count", ["map": "-."])
    #expect(try world.stored(pipeline: "p") == [-3])
  }

  @Test func onlyARebuildOrARestartEmptiesTheFailures() throws {
    try world.define(always: "p", s, sum)
    world.publish("s", "a")
    try world.define(always: "p", s, ["map": "."], sum, onChange: "discard")
    world.publish("s", "b")
    #expect(try world.failures(ofPipeline: "p") == ["a", "b"])
    world.port.editor.restart(name("p"), from: .last(1)) { _ in }
    world.settle()
    #expect(try world.failures(ofPipeline: "p") == ["b"])
    try world.define(always: "p", s, ["filter": "isnormal?"], sum, onChange: "rebuild")
    #expect(try world.failures(ofPipeline: "p") == [])
  }

  @Test func aValueThatWaitsForRoomIsStillAssignedAfterAMapHasMovedPastItsOperator() throws {
    try world.define("out", ["retain": ["values": 1], "whenFull": "block"])
    let reader = try world.subscribe(.subject(named: "out"), demand: 0)
    try world.define(always: "p", ["subject": "s"], ["map": "."], ["assign": "out"])
    world.publish("s", 1, 2, 3)
    try world.define(always: "p", ["subject": "s"], ["assign": "out"], ["map": "."])
    world.request(3, for: reader)
    #expect(reader.take() == ["out=1", "out=2", "out=3"])
  }

  @Test(
    arguments: [
      (["subject": "x.*"], ["merge": [["subject": "x.a"], ["subject": "x.b"]]]),
      (["merge": [["subject": "x.a"], ["subject": "x.b"]]], ["subject": "x.*"]),
      (["merge": [["subject": "x.a"], ["subject": "x.b"]]], ["merge": [["subject": "x.*"]]]),
      (
        ["subject": "x.*"],
        [
          "concat": [
            ["timer": ["every": "1s", "times": 0]], ["subject": ["name": "x.**", "from": "start"]],
          ]
        ]
      ),
    ] as [(JSON, JSON)])
  func sourcesThatAreSplitOrJoinedLoseNothingAndRepeatNothing(before: JSON, after: JSON) throws {
    try world.setGate(isOpen: false)
    try world.define(always: "p", before, Sample.gate)
    for (number, subject) in ["x.a", "x.a", "x.a", "x.b", "x.a", "x.b"].enumerated() {
      world.publish(subject, JSON(number))
    }
    try world.define(always: "p", after, Sample.gate)
    try world.crash()
    world.publish("x.b", 6)
    try world.setGate(isOpen: true)
    world.wait(.seconds(1))
    #expect(try world.stored(pipeline: "p").compactMap(\.int).sorted() == Array(0...6))
  }

  @Test func anInnerSourceThatIsRunningCannotBeMoved() throws {
    let moved: JSON = ["flatMap": ["merge": [["subject": "a"], ["subject": "b"]]]]
    try world.define(always: "idle", s, ["flatMap": ["subject": "a"]])
    try world.define(always: "idle", s, moved)
    try world.define(always: "p", s, ["flatMap": ["subject": "a"]])
    world.publish("s", 0)
    let error = #expect(throws: BrokerError.self) { try world.define(always: "p", s, moved) }
    guard case .hasState(let conflict, _) = error else { throw try #require(error) }
    #expect(conflict.pointer == "/operators/0/flatMap")
  }

  @Test func operatorsThatHaveNothingToRememberCanBeRemoved() throws {
    world.wait(.seconds(1))
    try world.define(always: "p", s, ["withLatestFrom": [["subject": "a"]]], "measureInterval")
    world.publish("s", 1)
    world.wait(.seconds(1))
    try world.define(
      always: "p", s, ["withLatestFrom": [["subject": "a"]]], ["map": "."], "measureInterval")
    try world.define(always: "p", s)
    world.publish("s", 2)
    #expect(try world.stored(pipeline: "p") == [2])
  }
}
