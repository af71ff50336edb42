import Broker
import Core
import JSON
import Log
import Subjects
import TestSupport
import Testing

/// A shared run whose operators all handle a value at once has a page of values pushed through them.
/// That must give what polling them gives.
struct PushTests {
  private static let stages: [JSON] = [
    ["map": "., ."], ["map": ". + 1"], ["tryMap": ". * 2 - ."], ["filter": ". != 2"],
    ["prefix": 150], ["dropFirst": 3], "removeDuplicates", Sample.sum,
    ["map": "if . == 6 then [range(9000)] | length else . end"],
  ]
  /// It changes nothing, but a chain that has it is always polled.
  private static let polledStage: JSON = ["prefixUntilOutputFrom": "never"]

  private func operators(_ random: inout SeededRandom) -> [JSON] {
    func chain() -> [JSON] { (0..<random.number(in: 0...2)).map { _ in random.pick(Self.stages) } }
    let grouping: JSON = [
      "groupBy": ["key": ". % 5", "operators": .array(chain()), "maxGroups": 4, "idle": "20ms"]
    ]
    let ungrouped = chain()
    let grouped = ungrouped + [grouping] + chain()
    return random.chance(oneIn: 3) ? ungrouped : grouped
  }

  private func play(seed: Int, isPolled: Bool) throws -> [[String]] {
    var random = SeededRandom(seed: seed)
    let isAlways = random.chance(oneIn: 2)
    let world = World(isPersistent: isAlways)
    try world.define(
      pipeline: "p",
      [
        "source": ["subject": "s"],
        "operators": .array(operators(&random) + (isPolled ? [Self.polledStage] : [])),
        "share": ["connect": isAlways ? "always" : "auto", "retain": ["values": 100_000]],
      ])
    var subscriber = try world.subscribe(.pipeline(named: "p"))
    var events: [String] = []
    for _ in 0..<5 {
      let values = (0..<random.number(in: 0...80)).map { _ in
        random.chance(oneIn: 40) ? "x" : JSON(random.number(in: 0...7))
      }
      if !values.isEmpty { world.publish("s", all: values) }
      world.wait(.milliseconds(random.number(in: 0...30)))
      guard isAlways, random.chance(oneIn: 3) else { continue }
      events += subscriber.take()
      try world.restart()
      subscriber = try world.subscribe(.pipeline(named: "p"), after: subscriber.lastID)
    }
    world.end("s", .finished)
    let failures = isAlways ? try world.failures(ofPipeline: "p") : []
    return [events + subscriber.take(), failures.map(\.description)]
  }

  @Test(arguments: 1...120) func pushingGivesWhatPollingGives(seed: Int) throws {
    #expect(try play(seed: seed, isPolled: false) == play(seed: seed, isPolled: true))
  }
}
