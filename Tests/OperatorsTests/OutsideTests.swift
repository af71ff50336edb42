import Core
import JSON
import Streams
import TestSupport
import Testing

struct OutsideTests {
  /// Keeps each call, for a test to answer.
  private final class Remote: Outbound {
    final class Call: OutboundCall {
      let request: OutboundRequest
      let answer: (OutboundEvent) -> Void
      var isPaused = false
      private(set) var isCancelled = false

      init(_ request: OutboundRequest, answer: @escaping (OutboundEvent) -> Void) {
        self.request = request
        self.answer = answer
      }

      func cancel() { isCancelled = true }
    }

    private(set) var calls: [Call] = []

    func allows(_ url: String) -> Bool { true }

    func send(
      _ request: OutboundRequest, handler: @escaping (OutboundEvent) -> Void
    ) -> any OutboundCall {
      let call = Call(request, answer: handler)
      calls.append(call)
      return call
    }
  }

  private let environment = FakeEnvironment()
  private let remote = Remote()
  private let url: JSON = "https://a.example/"

  init() { environment.outbound = remote }

  private func answer(_ body: String, to subscriber: Subscriber, ending: OutboundEvent?) {
    remote.calls.last?.answer(.head(status: 200, headers: [("content-type", "text/event-stream")]))
    remote.calls.last?.answer(.body(Array(body.utf8)))
    if let ending { remote.calls.last?.answer(ending) }
    subscriber.settle()
  }

  @Test func aCallInFlightIsMadeAgainOnRestoreAndAnAnsweredOneIsNot() throws {
    let subscriber = try Subscriber(
      to: pipeline(["http": ["url": url, "expect": "json"]]), in: environment, demand: 0)
    try subscriber.restart()
    subscriber.request(0)
    #expect(remote.calls.map(\.isCancelled) == [true, false])
    answer("7", to: subscriber, ending: .end)
    try subscriber.restart()
    subscriber.request(1)
    #expect(subscriber.events == [["at": 0, "value": 7], ["at": 0, "finish": true]])
    #expect(remote.calls.count == 2)
  }

  @Test func aRestoredStreamGoesOnAfterTheEventThatItHolds() throws {
    let subscriber = try Subscriber(to: pipeline(["sse": url]), in: environment, demand: 0)
    answer("id: a\ndata: 1\n\nid: b\ndata: 2\n\n", to: subscriber, ending: nil)
    #expect(remote.calls[0].isPaused)
    try subscriber.restart()
    subscriber.request(5)
    #expect(remote.calls[1].request.defaultHeaders.contains { $0 == ("Last-Event-ID", "a") })
    answer("id: b\ndata: 2\n\n", to: subscriber, ending: nil)
    #expect(subscriber.values == [1, 2])
    #expect(!remote.calls[1].isPaused)
  }

  @Test func aBadStatusIsReportedEvenIfItsBodyNeverEnds() throws {
    for source: JSON in [["sse": url], ["http": ["url": url, "expect": "text"]]] {
      let subscriber = try Subscriber(to: pipeline(source), in: environment)
      remote.calls.last?.answer(.head(status: 404, headers: []))
      remote.calls.last?.answer(.body(Array("gone".utf8)))
      subscriber.settle()
      environment.clock.advance(by: .minutes(1), running: [environment.loop])
      subscriber.settle()
      #expect(subscriber.events.last?["fail"]?["body"] == "gone")
    }
  }

  @Test func theWaitToReconnectDoublesUntilAnAttemptSucceeds() throws {
    let subscriber = try Subscriber(to: pipeline(["sse": url]), in: environment)
    func wait() throws -> Interval {
      subscriber.settle()
      let wait = try #require(environment.loop.nextDeadline) - environment.clock.now
      environment.clock.advance(to: environment.clock.now + wait, running: [environment.loop])
      return wait
    }
    for seconds in [1, 2, 4, 8, 16, 30, 30] {
      remote.calls.last?.answer(.head(status: 503, headers: []))
      remote.calls.last?.answer(.end)
      #expect(try wait() == .seconds(seconds))
    }
    answer("retry: 0\n", to: subscriber, ending: .end)
    #expect(try wait() == .milliseconds(10))
  }
}
