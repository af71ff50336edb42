import JSON
import Streams
import Testing

@testable import Operators

/// `Subscriber` checks on every event that it was demanded, that nothing follows the end, and that
/// the end releases every timer and reader.
struct PromiseTests {
  @Test(arguments: 0..<8)
  func yieldingOrRestoringAtAnyStepChangesNoOutput(batch: Int) throws {
    for seed in batch * 100..<(batch + 1) * 100 {
      var generator = RandomPipelines(seed: seed, excluding: RandomPipelines.outwardNames)
      let example = generator.makeCase()
      let events = try example.play(budget: .max)
      for (budget, restoring) in [(1, false), (23, false), (40, true)] {
        #expect(
          try example.play(budget: budget, restoring: restoring) == events,
          "Seed \(seed), budget \(budget): \(example.json)")
      }
    }
  }

  @Test func everyNameInTheCatalogueKeepsThePromises() throws {
    var (sources, operators) = (Set<String>(), Set<String>())
    for seed in 0..<600 {
      var generator = RandomPipelines(seed: seed)
      let example = generator.makeCase()
      _ = try example.play(budget: seed.isMultiple(of: 2) ? 1 : 200, restoring: seed % 4 == 1)
      sources.formUnion(generator.sources)
      operators.formUnion(generator.operators)
    }
    #expect(Set(Catalogue.names(of: .source)).subtracting(sources) == [])
    #expect(Set(Catalogue.names(of: .operator)).subtracting(operators) == [])
  }

  @Test func aDroppedRunLeavesNothingBehind() throws {
    weak var survivor: FakeEnvironment?
    do {
      let inner = pipeline(
        ["timer": "1s"],
        ["groupBy": ["key": "now", "operators": [["debounce": "1s"]], "idle": "5s"]])
      let subscriber = try Subscriber(to: pipeline(["sequence": [1, 2]], ["flatMap": inner]))
      subscriber.environment.advance(toMillisecond: 2500)
      survivor = subscriber.environment
    }
    #expect(survivor == nil)
  }
}
