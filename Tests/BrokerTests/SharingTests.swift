import Broker
import Core
import JSON
import Log
import Signals
import Subjects
import TestSupport
import Testing

struct SharingTests {
  let world = World()
  let sum: JSON = ["scan": ["initial": 0, "next": "$acc + ."]]
  let trySum: JSON = ["tryScan": ["initial": 0, "next": "$acc + ."]]
  let always: JSON = ["connect": "always"]
  let discarding: JSON = ["connect": "always", "onChange": "discard"]

  func define(_ operators: JSON..., share: JSON, source: JSON = ["subject": "s"]) throws {
    try world.define(
      pipeline: "p", ["source": source, "operators": .array(operators), "share": share])
  }

  func setConnected(_ isConnected: Bool) throws {
    try world.port.runs.setConnected(isConnected, pipeline: name("p")) {}
    world.settle()
  }

  var runs: Int? { world.port.broker.pipelines.status(of: name("p"))?.runs }

  @Test func anAutoRunLingersFromWhenItsLastSubscriberLeft() throws {
    try define(sum, share: true)
    try world.subscribe(.pipeline(named: "p")).subscription.close()
    world.wait(.seconds(20))
    try world.subscribe(.pipeline(named: "p")).subscription.close()
    world.wait(.seconds(29))
    #expect(runs == 1 && world.port.subjects.directory.status(of: name("s"))?.subscribers == 1)
    world.wait(.seconds(2))
    #expect(runs == 0 && world.port.subjects.directory.status(of: name("s"))?.subscribers == 0)
  }

  @Test func aSharedLogIsNoSubject() throws {
    try world.define("**", ["kind": "future"])
    let everything = try world.subscribe(.events("**"))
    try define(share: always, source: ["sequence": [1, 2]])
    #expect(everything.take() == [] && Array(world.port.subjects.directory.names) == [])
    #expect(
      try world.subscribe(.pipeline(named: "p"), options: ReadOptions(from: .start)).take() == [
        "p=1", "p=2", "finished",
      ])
  }

  @Test func warningsKeepTheirPlaceAndAreSeenOnce() throws {
    try define(trySum, share: always)
    let first = try world.subscribe(.pipeline(named: "p"), demand: 0)
    world.publish("s", 10, "poison", 1)
    world.wait(.seconds(1))
    #expect(first.take() == [])
    world.request(1, for: first)
    #expect(first.take() == ["p=10", "warning(expression)"])
    #expect(
      try world.subscribe(.pipeline(named: "p"), after: first.lastID).take() == [
        "warning(expression)", "p=11",
      ])
    let second = try world.subscribe(.pipeline(named: "p"), after: first.lastID)
    #expect(try world.subscribe(.pipeline(named: "p"), after: second.lastID).take() == [])
    #expect(try world.subscribe(.pipeline(named: "p")).take() == [])
  }

  @Test func aRunWhoseStateIsDiscardedKeepsItsPlace() throws {
    try define(["tryMap": ". + 1"], ["retry": 0], share: always)
    let reader = try world.subscribe(.pipeline(named: "p"))
    world.publish("s", "poison", 1, 2)
    _ = reader.take()
    try define(sum, share: discarding)
    #expect(reader.take() == ["reset(p,redefined)", "p=1", "p=3"])
  }

  @Test func aPlaceIsNotKeptThroughADefinitionThatDoesNotReadIt() throws {
    try define(share: always)
    try define(share: always, source: ["subject": "other"])
    world.publish("s", 1)
    try define(share: always)
    #expect(
      try world.subscribe(.pipeline(named: "p"), options: ReadOptions(from: .start)).take() == [])
  }

  @Test func aResumeAfterARedefinitionReadsAllOfTheNewLog() throws {
    try define(share: always)
    let id = try world.subscribe(.pipeline(named: "p")).lastID
    try define(sum, share: discarding)
    world.publish("s", 1, 2)
    #expect(
      try world.subscribe(.pipeline(named: "p"), after: id).take() == [
        "reset(p,redefined)", "p=1", "p=3",
      ])
  }

  @Test func aChangeAndItsUndoingStillRestartSubscribers() throws {
    try define(share: true)
    let reader = try world.subscribe(.pipeline(named: "p"))
    for share in [false, true] as [JSON] {
      world.port.editor.define(
        ["source": ["subject": "s"], "operators": [], "share": share], as: name("p")
      ) { _ in }
    }
    world.settle()
    world.publish("s", 1)
    #expect(reader.take() == ["reset(p,redefined)", "p=1"])
  }

  @Test func aManualRunBeginsAfreshAtEachConnect() throws {
    try define(sum, ["prefix": 2], share: ["connect": "manual"])
    let reader = try world.subscribe(.pipeline(named: "p"))
    for value in [1, 2] {
      try setConnected(true)
      try setConnected(true)
      world.publish("s", JSON(value))
      try setConnected(false)
      world.publish("s", 100)
    }
    #expect(reader.take() == ["p=1", "p=2"] && runs == 0)
    try setConnected(true)
    world.publish("s", 1, 1)
    #expect(reader.take() == ["p=1", "p=2", "finished"] && runs == 0)
    try setConnected(true)
    let later = try world.subscribe(.pipeline(named: "p"))
    world.publish("s", 5)
    #expect(later.take() == ["p=5"] && runs == 1)
  }

  @Test func aLogThatBlocksHoldsTheProducerBack() throws {
    try world.define("s", ["retain": ["values": 1], "whenFull": "block"])
    try define(share: ["retain": ["values": 1], "whenFull": "block"])
    let reader = try world.subscribe(.pipeline(named: "p"), demand: 0)
    let outcomes = (0..<4).map { world.publish("s", JSON($0)) }
    #expect(outcomes[3].value == nil)
    world.request(4, for: reader)
    #expect(reader.take() == ["p=0", "p=1", "p=2", "p=3"])
  }

  @Test func aRunLosesNothingWhileTheStoreFails() throws {
    try define(
      share: true, source: ["timeline": [["at": 10, "value": 1], ["at": 20, "value": 2]]])
    let reader = try world.subscribe(.pipeline(named: "p"))
    world.clock.advance(by: .milliseconds(10), running: world.loops)
    world.store.answer(failing: true)
    world.wait(.seconds(1))
    #expect(reader.take() == ["p=1", "p=2"])
  }

  @Test(arguments: [false, true] as [JSON])
  func aPipelineThatNamesAnotherFollowsItsRedefinition(share: JSON) throws {
    try define(["map": ". * 2"], share: share)
    try world.define(pipeline: "outer", ["source": ["pipeline": "p"]])
    let reader = try world.subscribe(.pipeline(named: "outer"))
    world.publish("s", 1)
    try define(["map": ". * 3"], share: share)
    world.publish("s", 1)
    #expect(reader.take() == ["outer=2", "reset(outer,redefined)", "outer=3"])
  }

  @Test func aRedefinitionThatWouldBreakAnotherPipelineChangesNothing() throws {
    let inner: JSON = ["params": ["n": 1], "source": ["just": ["$jq": "$n"]]]
    try world.define(pipeline: "p", inner)
    try world.define(
      pipeline: "outer", ["source": ["pipeline": ["name": "p", "params": ["n": 2]]]])
    #expect(throws: BrokerError.self) { try world.define(pipeline: "p", ["source": "never"]) }
    #expect(world.port.broker.pipelines.status(of: name("p"))?.definition == inner)
  }

  /// Redefinitions, deletions and subscribers race across loops, and nothing is left behind.
  @Test(arguments: 1...40) func racingChangesLeaveNoRunBehind(seed: Int) throws {
    var random = SeededRandom(seed: seed)
    var readers: [Recorder] = []
    for step in 0..<150 {
      let (port, target) = (random.pick(world.ports), name(random.pick(["inner", "outer"])))
      let share = random.pick([
        false, true, always, ["connect": "manual"], ["whenFull": "block", "retain": ["values": 1]],
      ])
      let source: JSON = target == name("outer") ? ["pipeline": "inner"] : ["subject": "s"]
      switch random.number(in: 0...11) {
      case 0:
        port.editor.define(
          ["source": source, "operators": [random.pick([sum, trySum])], "share": share], as: target
        ) { _ in }
      case 1: if random.chance(oneIn: 3) { try? port.editor.delete(target) {} }
      case 2: try? port.runs.setConnected(random.chance(oneIn: 2), pipeline: target) {}
      case 3:
        if let reader = try? Recorder(SubscriptionRequest(.pipeline(target, [])), on: port) {
          readers.append(reader)
        }
      case 4: if !readers.isEmpty { random.pick(readers).subscription.close() }
      case 5:
        world.submit(
          Change(to: name("s"), values: batch([random.chance(oneIn: 6) ? "poison" : JSON(step)])))
      case 6, 7:
        if world.store.waitingCount > 0 { world.store.answer(failing: random.chance(oneIn: 9)) }
      default: port.loop.runPass()
      }
    }
    for pipeline in ["outer", "inner"] { try? world.port.editor.delete(name(pipeline)) {} }
    for _ in 0..<3 { world.wait(.seconds(1)) }
    #expect(world.port.subscriptions.ids(reading: nil) == [])
    #expect(world.port.subjects.directory.status(of: name("s"))?.subscribers ?? 0 == 0)
    #expect(
      (0..<200).allSatisfy {
        world.port.subjects.directory.status(of: Name(privateNumber: $0)) == nil
      })
    for reader in readers {
      #expect(
        !reader.events.dropLast().contains {
          if case .signal(.completion) = $0.content { true } else { false }
        })
    }
  }
}
