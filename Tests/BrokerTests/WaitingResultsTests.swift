import Broker
import Core
import JSON
import Subjects
import Testing

/// Subscribers that pause within the many results of one value.
struct WaitingResultsTests {
  private let world: World

  init() {
    var limits = Limits()
    limits.memory = 4 << 20
    world = World(limits: limits)
  }

  private func pausedSubscribers(of program: String) throws -> [Recorder] {
    try world.define(
      pipeline: "p",
      [
        "params": ["user": 0], "source": ["subject": "in"],
        "operators": [["map": .string(program)]],
      ])
    let subscribers = try (0..<10).map {
      try world.subscribe(.pipeline(name("p"), [("user", "\($0)")]), demand: 1)
    }
    world.publish("in", .string(String(repeating: "x", count: 1000)), "last")
    return subscribers
  }

  private func numbers(sentTo subscriber: Recorder) -> [Int] {
    subscriber.events.compactMap { event in
      if case .value(let value) = event.content { value.array?[0].int } else { nil }
    }
  }

  @Test func resultsThatMemoryHasNoRoomForAreEvaluatedAgain() throws {
    let subscribers = try pausedSubscribers(of: "range(1000) as $n | [$n, $user, .]")
    #expect(world.port.broker.subjects.memory.total <= world.limits.allRunsMemory)
    for subscriber in subscribers {
      world.request(5000, for: subscriber)
      #expect(numbers(sentTo: subscriber) == Array(0..<1000) + Array(0..<1000))
    }
    #expect(world.port.broker.subjects.memory.total == 0)
  }

  @Test(arguments: [1, 100, 500, 998, 999, 1000, 1500])
  func resultsCanBeDroppedWhereverTheSubscriberPauses(after more: Int) throws {
    let subscriber = try pausedSubscribers(of: "range(1000) as $n | [$n, $user, .]")[0]
    world.request(more, for: subscriber)
    let memory = world.port.broker.subjects.memory
    memory.reclaim(above: 0)
    world.settle()
    #expect(memory.total == 0)
    world.request(5000, for: subscriber)
    #expect(numbers(sentTo: subscriber) == Array(0..<1000) + Array(0..<1000))
  }

  @Test func aSubscriberWhoseSocketFillsWithTheLastResultGetsNoneAgain() throws {
    let subscriber = try pausedSubscribers(of: "range(100) as $n | [$n, $user, .]")[0]
    subscriber.onEvent = { [unowned subscriber] _ in
      if subscriber.events.count == 100 { subscriber.isWritable = false }
    }
    world.request(5000, for: subscriber)
    let memory = world.port.broker.subjects.memory
    memory.reclaim(above: 0)
    world.settle()
    #expect(memory.total == 0)
    subscriber.isWritable = true
    world.settle()
    #expect(numbers(sentTo: subscriber) == Array(0..<100) + Array(0..<100))
  }

  @Test func resultsThatCouldDifferTheSecondTimeFailTheStreamInstead() throws {
    let subscribers = try pausedSubscribers(of: "range(1000) as $n | [$n, now, .]")
    for subscriber in subscribers { world.request(5000, for: subscriber) }
    let failed = subscribers.count { $0.take().last == "limit" }
    #expect((1...9).contains(failed))
    #expect(subscribers.count { numbers(sentTo: $0).count == 2000 } == 10 - failed)
  }
}
