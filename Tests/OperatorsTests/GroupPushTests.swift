import Core
import JSON
import Signals
import Streams
import TestSupport
import Testing

/// A group whose operators all handle a value at once has it pushed through them. That must give what
/// polling them gives.
struct GroupPushTests {
  private static let stages: [JSON] = [
    ["map": "., ."], ["map": "{key: $key, value: .}"], ["map": "random"], ["map": ". + 1"],
    ["tryMap": ". + 1"], ["filter": ". != 2"], ["prefix": 3], ["prefixWhile": ". != 4"],
    ["dropFirst": 1], "removeDuplicates", ["scan": ["initial": 0, "next": "$acc + ."]],
    ["tryScan": ["initial": 0, "next": "$acc + ."]],
  ]
  /// It changes nothing, but a chain that has it is always polled.
  private static let polledStage: JSON = ["prefixUntilOutputFrom": "never"]

  private func play(seed: Int, isPolled: Bool, budget: Int) throws -> [JSON] {
    var random = SeededRandom(seed: seed)
    let environment = FakeEnvironment()
    environment.isDurable = random.chance(oneIn: 2)
    var operators = (0..<random.number(in: 0...3)).map { _ in random.pick(Self.stages) }
    if isPolled { operators.append(Self.polledStage) }
    let grouping: JSON = [
      "groupBy": ["key": "length % 3", "operators": .array(operators), "idle": "20ms"]
    ]
    let subscriber = try Subscriber(
      to: pipeline(["subject": "a"], grouping), in: environment, demand: random.pick([0, 4, 1000]),
      budget: budget)
    let subject = try #require(Name("a"))
    for step in 0..<12 {
      for _ in 0..<random.number(in: 0...4) {
        environment.publish(random.pick([1, 2, 3, 4, 5, 6, "x"] as [JSON]).encoded, to: subject)
      }
      subscriber.request(random.number(in: 0...3))
      environment.advance(toMillisecond: 7 * step)
    }
    environment.complete(subject, with: .finished)
    subscriber.request(.max)
    return subscriber.events
  }

  @Test func pushingGivesWhatPollingGives() throws {
    for seed in 0..<300 {
      let polled = try play(seed: seed, isPolled: true, budget: .max)
      for budget in [.max, 30] {
        #expect(try play(seed: seed, isPolled: false, budget: budget) == polled, "Seed \(seed)")
      }
    }
  }
}
