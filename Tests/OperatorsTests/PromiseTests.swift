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
      for (budget, period) in [(1, nil), (23, nil), (40, 1), (40, 7)] {
        #expect(
          try example.play(budget: budget, savesPerRestore: period) == events,
          "Seed \(seed), budget \(budget): \(example.json)")
      }
    }
  }

  @Test func everyNameInTheCatalogueKeepsThePromises() throws {
    var (sources, operators) = (Set<String>(), Set<String>())
    for seed in 0..<600 {
      var generator = RandomPipelines(seed: seed)
      let example = generator.makeCase()
      _ = try example.play(
        budget: seed.isMultiple(of: 2) ? 1 : 200, savesPerRestore: seed % 4 == 1 ? 1 : nil)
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
