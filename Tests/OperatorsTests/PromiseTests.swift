import Core
import JSON
import Streams
import TestSupport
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

  @Test(arguments: 0..<4)
  func addingAndRemovingOperatorsWithoutStateAtAnyStepChangesNoOutput(batch: Int) throws {
    for seed in batch * 100..<(batch + 1) * 100 {
      var generator = RandomPipelines(seed: seed, excluding: RandomPipelines.outwardNames)
      let example = generator.makeCase()
      var random = SeededRandom(seed: seed)
      let edits = (0..<3).map { _ in Self.padding(example.json["pipeline"] ?? .null, using: &random)
      }
      let events = try example.play(budget: .max).map(Self.withoutPointer)
      for (budget, period) in [(40, 1), (40, 5), (.max, 1)] {
        let edited = try example.play(budget: budget, savesPerRestore: period, edits: edits)
        #expect(
          edited.map(Self.withoutPointer) == events,
          "Seed \(seed), budget \(budget): \(example.json)")
      }
    }
  }

  /// Puts operators that change nothing into every list of operators.
  private static func padding(_ json: JSON, using random: inout SeededRandom) -> JSON {
    if let elements = json.array { return .array(elements.map { padding($0, using: &random) }) }
    guard var object = json.object else { return json }
    for key in object.keys { object[key] = object[key].map { padding($0, using: &random) } }
    guard var operators = object["operators"]?.array else { return .object(object) }
    for _ in 0..<random.number(in: 0...2) {
      operators.insert(
        random.pick([["map": "."], ["filter": "true"]]), at: random.number(in: 0...operators.count))
    }
    object["operators"] = .array(operators)
    return .object(object)
  }

  private static func withoutPointer(_ json: JSON) -> JSON {
    if let elements = json.array { return .array(elements.map(withoutPointer)) }
    guard let object = json.object else { return json }
    return .object(
      JSON.Object(object.filter { $0.key != "pointer" }.map { ($0.key, withoutPointer($0.value)) }))
  }

  @Test func everyNameInTheCatalogueKeepsThePromises() throws {
    var sources = Set<String>()
    var operators = Set<String>()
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
