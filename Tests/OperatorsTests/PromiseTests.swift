import JSON
import Streams
import Testing

/// `Subscriber` checks on every event that it was demanded, that nothing follows the end, and that
/// the end releases every timer and reader.
struct PromiseTests {
  @Test(arguments: 0..<8)
  func randomPipelinesKeepThePromisesWhereverTheyYield(batch: Int) throws {
    for seed in batch * 100..<(batch + 1) * 100 {
      var generator = RandomPipelines(seed: seed)
      let example = generator.makeCase()
      let events = try example.play(budget: .max)
      for (budget, restoring) in [(1, false), (23, false), (40, true)] {
        #expect(
          try example.play(budget: budget, restoring: restoring) == events,
          "Seed \(seed): \(example.json)")
      }
    }
  }

  @Test func aDroppedRunLeavesNothingBehind() throws {
    weak var survivor: FakeEnvironment?
    do {
      let inner = pipeline(["timer": "1s"], ["debounce": "1s"], ["map": "now"])
      let subscriber = try Subscriber(to: pipeline(["sequence": [1, 2]], ["flatMap": inner]))
      subscriber.environment.advance(toMillisecond: 2500)
      survivor = subscriber.environment
    }
    #expect(survivor == nil)
  }
}
