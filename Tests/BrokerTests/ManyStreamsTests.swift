import Broker
import Core
import JSON
import Log
import Subjects
import Testing

struct ManyStreamsTests {
  let world = World()

  @Test func aResumeInsideASnapshotGetsTheRestOfItAndNoOlderValues() throws {
    try world.define("r.*", ["kind": "replay", "count": 2])
    world.publish("plain", 0)
    world.publish("r.a", 1, 2, 3)
    world.publish("r.b", 4, 5, 6)
    let first = try world.subscribe(.events("r.*", "plain"), demand: 1)
    #expect(first.take() == ["r.a=2"])
    world.publish("r.b", 7)
    let second = try world.subscribe(.events("r.*", "plain"), after: first.lastID)
    #expect(second.take() == ["r.a=3", "r.b=5", "r.b=6", "r.b=7"])
  }

  @Test func aNewSubjectReachesExactlyThePatternsThatMatchIt() throws {
    let patterns = ["*", "**", "a.*", "a.**", "*.b", "*.*.c", "a.b.**", "*.b.*", "b.*"]
    let names = ["a", "b", "a.b", "a.c", "b.b", "a.b.c", "b.a.c", "a.b.c.d"]
    // Each has a twin that leaves, which must not take the other's place in the index with it.
    let readers = try patterns.map { pattern in
      let twin = try world.subscribe(.events(pattern))
      defer { twin.subscription.close() }
      return try world.subscribe(.events(pattern))
    }
    for subject in names { world.publish(subject, 1) }
    for (text, reader) in zip(patterns, readers) {
      let pattern = try #require(NamePattern(text))
      #expect(reader.take() == names.filter { pattern.matches(name($0)) }.map { "\($0)=1" })
    }
  }

  @Test func aGapIsSeenOnceEvenIfOtherValuesLieWithinIt() throws {
    let options = ReadOptions(buffer: 1)
    let first = try world.subscribe(.events("*"), demand: 0, options: options)
    world.publish("busy", 1)
    world.publish("quiet", 2)
    world.publish("busy", 3, 4)
    world.request(1, for: first)
    #expect(first.take() == ["gap(busy,2)", "quiet=2"])
    #expect(
      try world.subscribe(.events("*"), options: options, after: first.lastID).take() == ["busy=4"])
  }

  @Test func anEndNeedsNoDemandAndIsSeenOnce() throws {
    let first = try world.subscribe(.events("a", "b"), demand: 0)
    world.publish("a", 1)
    world.end("b", .finished)
    #expect(first.take() == ["end(b,finished)"])
    #expect(try world.subscribe(.events("a", "b"), after: first.lastID).take() == ["a=1"])
  }

  @Test func aSubjectThatWasDeletedMeanwhileIsResetOnce() throws {
    let first = try world.subscribe(.events("*"))
    first.subscription.close()
    world.publish("a", 1)
    world.end("a", .deleted)
    world.publish("a", 2)
    let second = try world.subscribe(.events("*"), demand: 0, after: first.lastID)
    #expect(second.take() == ["reset(a,restarted)"])
    #expect(try world.subscribe(.events("*"), after: second.lastID).take() == ["a=2"])
  }

  @Test func anIDStaysShortHoweverManyGapsAreToldEarly() throws {
    let reader = try world.subscribe(.events("*"), demand: 0, options: ReadOptions(buffer: 1))
    for round in 0..<3 { for number in 0..<300 { world.publish("s\(number)", JSON(round)) } }
    world.request(.max, for: reader)
    #expect(reader.events.count == 600)
    #expect(reader.events.allSatisfy { $0.id?.utf8.count ?? .max <= 1024 })
  }

  @Test func aPipelineThatHasEndedIsNotRunAgainByAResume() throws {
    try world.define(pipeline: "once", ["source": ["just": 1]])
    try world.define(pipeline: "idle", ["source": "never"])
    let source = SubscriptionRequest.Source.events("a", pipelines: ["once", "idle"])
    let first = try world.subscribe(source)
    #expect(first.take() == ["once=1", "end(once,finished)"])
    first.subscription.close()
    world.publish("a", 2)
    let second = try world.subscribe(source, after: first.lastID)
    #expect(second.take().sorted() == ["a=2", "reset(idle,restarted)"])
  }

  @Test func aPatternsReaderHoldsBackASubjectFromItsFirstValue() throws {
    try world.define("*", ["retain": ["values": 1], "whenFull": "block"])
    let reader = try world.subscribe(.events("*"), demand: 0)
    for number in 0..<3 { world.submit(Change(to: name("new"), values: batch([JSON(number)]))) }
    world.request(3, for: reader)
    #expect(reader.take() == ["new=0", "new=1", "new=2"])
  }

  @Test func anyNumberOfGapsFromSheddingAreEachSeenOnce() throws {
    try world.define("*", ["retain": ["values": 1]])
    let first = try world.subscribe(.events("*"), demand: 0)
    for round in 0..<3 { for number in 0..<300 { world.publish("s\(number)", JSON(round)) } }
    world.request(1, for: first)
    #expect(first.take().count == 301)
    #expect(
      try world.subscribe(.events("*"), after: first.lastID).take() == (1..<300).map { "s\($0)=2" })
  }

  @Test func aDeletedPipelineEndsOnceAndLetsTheOthersResume() throws {
    try world.define(pipeline: "p", ["source": "never"])
    let source = SubscriptionRequest.Source.events("a", pipelines: ["p"])
    let first = try world.subscribe(source)
    first.subscription.close()
    try world.port.editor.delete(name("p")) {}
    let second = try world.subscribe(source, after: first.lastID)
    #expect(second.take() == ["end(p,deleted)"])
    second.subscription.close()
    world.publish("a", 1)
    #expect(try world.subscribe(source, after: second.lastID).take() == ["a=1"])
  }

  @Test func deletingASubjectWhoseEndWasSeenIsNoNews() throws {
    let first = try world.subscribe(.events("*"))
    world.end("a", .finished)
    world.end("a", .deleted)
    #expect(try world.subscribe(.events("*"), after: first.lastID).take() == [])
  }
}
