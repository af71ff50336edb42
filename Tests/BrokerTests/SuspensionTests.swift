import Broker
import Core
import JSON
import Log
import Subjects
import Testing

/// Runs whose evaluations take so long that they are suspended. Here `random` takes a slice of time.
struct SuspensionTests {
  private static let slow = "random as $_ | reduce range(1500) as $_ (.; .)"
  private let world = World(loops: 1)

  init() {
    world.onRandom = { [clock = world.clock] in clock.move(to: clock.now + TurnScheduler.slice) }
  }

  @Test(arguments: [false, true])
  func whatArrivesDuringASuspensionKeepsItsOrder(isShared: Bool) throws {
    try world.define(
      pipeline: "p",
      [
        "source": ["subject": "in"], "share": .bool(isShared),
        "operators": [
          ["filter": .string("\(Self.slow) | . > 1")], ["dropUntilOutputFrom": ["subject": "go"]],
        ],
      ])
    let subscriber = try world.subscribe(.pipeline(named: "p"))
    var hasPublished = false
    world.onRandom = { [unowned world] in
      world.clock.move(to: world.clock.now + TurnScheduler.slice)
      guard !hasPublished else { return }
      hasPublished = true
      // The loop does this before it resumes the evaluation.
      LoopBound(world, on: world.port.loop).send { world in
        for subject in ["go", "in"] { world.submit(Change(to: name(subject), values: batch([2]))) }
        for _ in 0..<3 {
          world.port.loop.mailbox.deliver()
          if world.store.waitingCount > 0 { world.store.answer() }
        }
      }
    }
    world.publish("in", 1)
    #expect(subscriber.take() == ["p=2"])
  }

  @Test(arguments: ["stateless", "cold", "always"])
  func slowPipelinesGiveEveryValueInOrder(kind: String) throws {
    let slow: JSON = ["map": .string(Self.slow)]
    let operators: JSON = kind == "stateless" ? [slow] : [slow, "removeDuplicates"]
    let share: JSON = kind == "always" ? ["connect": "always"] : false
    try world.define(
      pipeline: "p", ["source": ["subject": "in"], "operators": operators, "share": share])
    let subscribers = try (0..<5).map { _ in try world.subscribe(.pipeline(named: "p"), demand: 7) }
    world.publish("in", all: Sample.numbers(0..<20))
    subscribers[0].subscription.close()
    for subscriber in subscribers.dropFirst() {
      #expect(subscriber.take() == (0..<7).map { "p=\($0)" })
      world.request(100, for: subscriber)
      #expect(subscriber.take() == (7..<20).map { "p=\($0)" })
    }
  }
}
