import Core
import JSON
import Streams
import Testing

struct EffectTests {
  @Test func printLogsEachEventOnALineOfBoundedLength() throws {
    let long = JSON.string(String(repeating: "x", count: 9000))
    let subscriber = try Subscriber(
      to: pipeline(["sequence": [1, long, 3]], ["print": "p"]), demand: 2)
    subscriber.cancel()
    let lines = subscriber.environment.logged
    #expect(
      lines.prefix(2) == [#"p: {"event":"subscription"}"#, #"p: {"event":"value","data":1}"#])
    #expect(lines[2].count == 4097)
    #expect(lines.dropFirst(3) == [#"p: {"event":"cancel"}"#])
  }

  @Test func handleEventsLeavesAMergeInItsOrder() throws {
    let watched = pipeline(["sequence": [1, 2]], ["handleEvents": "log"])
    #expect(try Subscriber(to: pipeline(["merge": [watched, ["just": 3]]])).values == [1, 2, 3])
  }

  @Test func subjectBySkipsAValueThatNamesNoSubject() throws {
    let subscriber = try Subscriber(
      to: pipeline(["sequence": ["a.*", 5, "a.b"]], ["assign": ["subjectBy": "."]]))
    #expect(subscriber.values == ["a.b"])
    #expect(subscriber.events.count { $0["warning"]?["code"] == "expression" } == 2)
  }

  @Test(arguments: [(15, nil), (16, "loop")] as [(Int, JSON?)])
  func aValueIsPublishedSixteenTimesAtMost(hops: Int, warning: JSON?) throws {
    let subscriber = try Subscriber(to: pipeline(["subject": "a"], ["assign": "b"]))
    subscriber.environment.publish(Array("1".utf8), to: try #require(Name("a")), hops: hops)
    subscriber.settle()
    #expect(subscriber.events.first?["warning"]?["code"] == warning)
    #expect(subscriber.values == [1])
  }

  @Test(arguments: ["flatMap", "switchToLatest"], ["assign", "handleEvents"])
  func aLoopThroughAnInnerPublisherEnds(outer: String, effect: String) throws {
    let inner = pipeline(["just": 1], .object([effect: "a"]))
    let subscriber = try Subscriber(to: pipeline(["subject": "a"], .object([outer: inner])))
    subscriber.environment.publish(Array("1".utf8), to: try #require(Name("a")), hops: 13)
    subscriber.settle()
    #expect(subscriber.events.contains { $0["warning"]?["code"] == "loop" })
  }

  @Test func aRestoredRunPublishesAgainOnlyWhatWasUnanswered() throws {
    let environment = FakeEnvironment()
    let subscriber = try Subscriber(
      to: pipeline(["sequence": [1, 2]], ["handleEvents": "log"]), in: environment, demand: 1)
    try subscriber.restart()
    environment.isDown = true
    subscriber.request(1)
    try subscriber.restart()
    subscriber.request(0)
    #expect(environment.sequence == 4, "The subscription, two values and the finish, once each")
    #expect(subscriber.events.last?["finish"] == true)
  }
}
