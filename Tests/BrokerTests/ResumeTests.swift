import Broker
import Core
import JSON
import Log
import Subjects
import TestSupport
import Testing

/// Resuming skips nothing and repeats nothing, whatever became of the store or of other subjects.
struct ResumeTests {
  private let world = World(isPersistent: true)

  private func churn(_ prefix: String) {
    for number in 0..<Tombstone.capacity + 300 {
      world.submit(Change(to: name("\(prefix).\(number)"), values: batch([0])))
      world.submit(Change(to: name("\(prefix).\(number)"), ending: .deleted))
    }
    world.wait(.seconds(1))
  }

  @Test func subjectsThatComeAndGoConcernOnlyTheReadersThatMatchThem() throws {
    let sales = try world.subscribe(.events("sales.*"))
    let both = try world.subscribe(.events("sales.*", "job.1"))
    world.publish("sales.eu", 1)
    for reader in [sales, both] { reader.subscription.close() }
    churn("job")
    try world.crash()
    world.publish("sales.eu", 2)
    #expect(try world.subscribe(.events("sales.*"), after: sales.lastID).take() == ["sales.eu=2"])
    #expect(
      try world.subscribe(.events("sales.*", "job.1"), after: both.lastID).take() == [
        "gap(,?)", "sales.eu=2",
      ])
  }

  @Test func anAddedPatternStartsAnewAndResumesWithinItsBacklog() throws {
    try world.define("state.*", ["kind": "currentValue"])
    for value in 1...3 { world.publish("state.\(value)", 0, JSON(value)) }
    let first = try world.subscribe(.events("a"))
    world.publish("a", 1)
    first.subscription.close()
    world.publish("a", 2)
    var (id, seen) = (first.lastID, [String]())
    for _ in 0..<5 {
      let next = try world.subscribe(.events("state.*", "a"), demand: 1, after: id)
      seen += next.take()
      id = next.lastID
      next.subscription.close()
    }
    #expect(seen == ["state.1=1", "state.2=2", "state.3=3", "a=2"])
  }

  @Test func anAddedPipelineStartsAnewWithNoReset() throws {
    try world.define(pipeline: "p", ["source": ["subject": "a"], "operators": [["map": "-."]]])
    let first = try world.subscribe(.events("a"))
    world.publish("a", 1)
    world.publish("a", 2)
    let second = try world.subscribe(.events("a", pipelines: ["p"]), after: first.events[0].id)
    world.publish("a", 3)
    #expect(second.take().sorted() == ["a=2", "a=3", "p=-3"])
  }

  @Test func aMergeResumesBetweenAnyTwoResultsWithEachSourcesOwnStart() throws {
    world.publish("a", 1, 2)
    world.publish("b", 3, 4)
    let split: JSON = [
      "source": ["subject": ["name": "a", "from": "-1"]], "operators": [["map": ". , -."]],
    ]
    try world.define(
      pipeline: "p",
      ["source": ["merge": [split, ["subject": "b"], ["subject": ["name": "a", "from": "-1"]]]]])
    var (id, seen) = (String?.none, [String]())
    for step in 0..<6 {
      let next = try world.subscribe(.pipeline(named: "p"), demand: 1, after: id)
      seen += next.take()
      id = next.lastID
      next.subscription.close()
      if step == 0 { world.publish("b", 5) }
      if step == 4 { for subject in ["a", "b"] { world.end(subject, .finished) } }
    }
    #expect(seen == ["p=2", "p=-2", "p=2", "p=5", "finished"])
  }

  @Test(arguments: [SubjectOrPattern.subject, .pattern])
  func anIDFromALostFutureResetsAndAnEarlierOneResumes(kind: SubjectOrPattern) throws {
    let reader = try world.subscribe(kind.source)
    world.publish("s", 1)
    let (kept, backup) = (reader.lastID, try world.backUp())
    world.publish("s", 2)
    try world.restore(backup)
    world.publish("s", 3, 4)
    let lost = try world.subscribe(kind.source, after: reader.lastID).take()
    #expect(
      lost.first?.hasSuffix(",restarted)") == true && lost.dropFirst() == ["s=1", "s=3", "s=4"])
    #expect(try world.subscribe(kind.source, after: kept).take() == ["s=3", "s=4"])
  }

  @Test func valuesThatWereNeverToBeStoredAreNoLostFuture() throws {
    try world.define("noise", ["durable": false])
    world.publish("s", 1)
    world.publish("noise", 0)
    let id = try world.subscribe(.events("s")).lastID
    try world.crash()
    world.publish("s", 2)
    #expect(try world.subscribe(.events("s"), after: id).take() == ["s=2"])
  }

  @Test func aValueHasTheSameIDAfterAnyNumberOfRestarts() throws {
    var ids: [String?] = []
    for value in 0..<4 {
      ids.append(world.publish("s", JSON(value)).receipt?.position.description)
      try world.crash()
    }
    let reader = try world.subscribe(.subject(named: "s"), options: ReadOptions(from: .start))
    #expect(reader.events.map(\.id) == ids)
  }

  enum SubjectOrPattern {
    case subject, pattern

    var source: SubscriptionRequest.Source {
      self == .subject ? .subject(named: "s") : .events("*")
    }
  }
}
