import Broker
import Core
import Foundation
import JSON
import Log
import Subjects
import TestSupport
import Testing

/// Seeded runs of two chained `always` pipelines through bursts past retention, values that fail,
/// sources that stall them, edits, a failing store and crashes. Every total and every assigned value
/// has to be exact at the end.
///
/// `WEIR_SEEDS=7` replays one seed, and `WEIR_SEEDS=1-50000` runs many.
struct ExactnessTests {
  @Test func totalsAndAssignedValuesAreExactInEveryRun() throws {
    let seeds = try chosenSeeds(usually: 1...30)
    var seen: Set<String> = []
    for seed in seeds {
      let trial = try Trial(seed: seed)
      try trial.run(steps: 400)
      let fault = try trial.fault()
      try #require(fault == nil, "WEIR_SEEDS=\(seed)")
      seen.formUnion(trial.situations)
    }
    guard seeds.count >= 30 else { return }
    #expect(seen == ["held", "waited for room", "edit", "stall", "crash", "crash during an edit"])
  }
}

private final class Trial {
  private static let keys = 3

  private(set) var situations: Set<String> = []
  private var random: SeededRandom
  private let world: World
  private var published = 0
  private var editsUnderWay = 0

  init(seed: Int) throws {
    random = SeededRandom(seed: seed)
    var limits = Limits()
    // In memory the results must not be shed, so there only the room for holds is small.
    let isPersistent = !random.chance(oneIn: 4)
    if isPersistent, random.chance(oneIn: 2) { limits.memory = 4000 }
    world = World(loops: random.number(in: 1...3), limits: limits, isPersistent: isPersistent)
    try world.define("in.*", ["retain": ["values": 3, "age": "500ms"]])
    try world.define(
      "middle", ["retain": ["values": 2], "whenFull": random.pick(["dropOldest", "block"])])
    try world.define(pipeline: "first", first())
    try world.define(pipeline: "second", second())
  }

  func run(steps: Int) throws {
    for _ in 0..<steps { try step() }
    for _ in 0..<300 { world.wait(.milliseconds(500)) }
  }

  func fault() throws -> String? {
    let inputs = world.store.journal.map { JSON(minified: $0.bytes) }.compactMap { $0["in"] }
    let numbers = inputs.compactMap(\.int)
    var sums = [Int](repeating: 0, count: Self.keys)
    let totals = numbers.map { number -> JSON in
      sums[number % Self.keys] += number
      return [JSON(number % Self.keys), JSON(sums[number % Self.keys])]
    }
    let expected = [
      "the assigned values": (world.stored("copy"), Sample.numbers(numbers)),
      "the totals by key": (try world.stored(pipeline: "first"), totals),
      "the count": (
        try world.stored(pipeline: "second"), Sample.numbers(numbers.indices.map { $0 + 1 })
      ),
      "the failures": (
        try world.failures(ofPipeline: "first").compactMap { $0["in"] },
        inputs.filter { $0.int == nil }
      ),
    ]
    if numbers.count < 20 { return "only \(numbers.count) values were published" }
    if world.port.subjects.directory.metrics.heldBytes > 0 { return "values are still held" }
    return expected.first { $0.value.0 != $0.value.1 }.map {
      "\($0.key) are \($0.value.0), not \($0.value.1)"
    }
  }

  private func step() throws {
    if world.port.subjects.directory.metrics.heldBytes > 0 { situations.insert("held") }
    if world.activity(ofPipeline: "second") == .stalled { situations.insert("stall") }
    if world.port.subjects.directory.status(of: name("middle"))?.blocked ?? 0 > 0 {
      situations.insert("waited for room")
    }
    switch random.number(in: 0..<100) {
    case ..<10: publish()
    case ..<14: edit()
    case ..<15: world.submit(Change(to: name("side"), ending: .deleted))
    case ..<55: random.pick(world.loops).runPass()
    case ..<88 where world.store.waitingCount > 0:
      let index = random.number(in: 0..<world.store.waitingCount)
      world.store.answer(at: index, failing: random.chance(oneIn: 12))
    case 88..<98:
      world.clock.advance(by: .milliseconds(random.number(in: 1...300)), running: world.loops)
    case 98... where world.store.isPersistent: try crash()
    default: break
    }
  }

  private func publish() {
    let values = (0..<random.pick([1, 1, 2, 12])).map { _ -> JSON in
      published += 1
      return ["in": random.chance(oneIn: 8) ? .string("poison \(published)") : JSON(published)]
    }
    world.submit(Change(to: name(random.pick(["in.a", "in.b"])), values: batch(values)))
  }

  private func edit() {
    let (pipeline, definition) = random.chance(oneIn: 2) ? ("first", first()) : ("second", second())
    editsUnderWay += 1
    random.pick(world.ports).editor.define(definition, as: name(pipeline)) { [self] result in
      editsUnderWay -= 1
      if case .success = result { situations.insert("edit") }
      if case .failure(.hasState(let conflict, _)) = result { Issue.record("\(conflict)") }
    }
  }

  /// A commit that is under way may reach the disk without anyone hearing of it.
  private func crash() throws {
    situations.insert(editsUnderWay > 0 ? "crash during an edit" : "crash")
    editsUnderWay = 0
    world.store.silence()
    while world.store.waitingCount > 0 { world.store.answer(failing: random.chance(oneIn: 2)) }
    try world.crash()
  }

  /// Each call gives another way to write the same thing.
  private func first() -> JSON {
    let pause: JSON = ["delay": random.pick(["1ms", "40ms"])]
    let slow: JSON = [
      "flatMap": [
        "maxPublishers": 1,
        "publisher": ["source": ["just": ["$jq": "$outer"]], "operators": padded([pause])],
      ]
    ]
    let sum: JSON = [
      random.pick(["scan", "tryScan"]): [
        "initial": 0, "next": random.pick(["$acc+.", ". + $acc"]),
      ]
    ]
    let grouped: JSON = [
      "groupBy": [
        "key": random.pick([". % 3", "(.%3)"]), "operators": padded([sum, ["map": "[$key, .]"]]),
      ]
    ]
    let operators = padded([
      ["tryMap": ".in + 0"], slow, ["assign": "copy"], ["assign": "middle"], grouped,
    ])
    return ["source": ["subject": "in.*"], "operators": operators, "share": ["connect": "always"]]
  }

  private func second() -> JSON {
    let count: JSON = ["scan": ["initial": 0, "next": "$acc + 1"]]
    let source: JSON = ["merge": [["subject": "middle"], ["subject": "side"]]]
    return ["source": source, "operators": padded([count]), "share": ["connect": "always"]]
  }

  /// With operators that change nothing in between.
  private func padded(_ operators: [JSON]) -> JSON {
    let padding: [JSON] = [["map": "."], ["filter": "true"]]
    var result: [JSON] = []
    for step in operators {
      if random.chance(oneIn: 3) { result.append(random.pick(padding)) }
      result.append(step)
    }
    return .array(result)
  }
}
