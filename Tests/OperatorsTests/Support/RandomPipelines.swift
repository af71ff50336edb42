import Core
import JSON
import TestSupport

/// Makes a random pipeline and script from a seed.
struct RandomPipelines {
  private var random: SeededRandom

  init(seed: Int) { random = SeededRandom(seed: seed) }

  mutating func makeCase() -> Case {
    var time = 0
    let script = (0..<random.number(in: 0...20)).map { _ in
      time += random.pick([0, 0, 5, 10, 25])
      return step(at: time)
    }
    return Case(json: [
      "pipeline": publisher(depth: 2), "script": .array(script),
      "demand": random.pick([0, 1, 3, 40]), "until": JSON(time + 60),
    ])
  }

  private mutating func step(at time: Int) -> JSON {
    let (at, subject) = (JSON(time), random.pick(["a", "b"] as [JSON]))
    return switch random.number(in: 0...29) {
    case 0: ["at": at, "cancel": true]
    case 1: ["at": at, "subject": subject, "fail": "boom"]
    case 2...3: ["at": at, "subject": subject, "finish": true]
    case 4...11: ["at": at, "request": JSON(random.number(in: 1...4))]
    default: ["at": at, "subject": subject, "value": value()]
    }
  }

  private mutating func value() -> JSON { random.pick([1, 1, 2, 3, 4, .null, "5", [6, 7]]) }
  private mutating func duration() -> JSON { random.pick(["5ms", "10ms", "20ms"]) }
  private mutating func count() -> JSON { JSON(random.number(in: 1...3)) }
  private mutating func flag() -> JSON { .bool(random.chance(oneIn: 2)) }

  private mutating func publisher(depth: Int) -> JSON {
    let operators = (0..<random.number(in: 0...3)).map { _ in stage(depth: depth) }
    return ["source": source(depth: depth), "operators": .array(operators)]
  }

  private mutating func publishers(depth: Int) -> JSON {
    .array((0..<random.number(in: 1...2)).map { _ in publisher(depth: depth - 1) })
  }

  private mutating func source(depth: Int) -> JSON {
    switch random.number(in: 0...(depth > 0 ? 12 : 9)) {
    case 0: ["just": value()]
    case 1: ["sequence": [value(), value(), value()]]
    case 2:
      random.pick(["empty", "never", ["fail": "no"], ["record": ["values": [1], "fail": 1]]])
    case 3: ["timer": ["every": duration(), "times": count()]]
    case 4: ["timer": duration()]
    case 5:
      ["timeline": [["at": 0, "value": 8], ["at": 10, "value": 9], ["at": 20, "finish": true]]]
    case 6...9: ["subject": random.pick(["a", "b"])]
    case 10: ["combineLatest": publishers(depth: depth)]
    default: ["merge": publishers(depth: depth)]
    }
  }

  private mutating func stage(depth: Int) -> JSON {
    switch random.number(in: 0...(depth > 0 ? 15 : 11)) {
    case 0: [random.pick(["map", "map", "tryMap"]): ". + 1"]
    case 1: [random.pick(["map", "compactMap"]): random.pick(["., .", ".[]", "."])]
    case 2: ["filter": ". != 2"]
    case 3: random.pick(["encode", "encode", "decode", ["replaceNil": 0]])
    case 4: ["scan": ["initial": 0, "next": "$acc + ."]]
    case 5: random.pick(["removeDuplicates", ["removeDuplicates": ["by": ". < $previous"]]])
    case 6: ["prefix": JSON(random.number(in: 0...5))]
    case 7: random.chance(oneIn: 3) ? "collect" : ["collect": count()]
    case 8: ["collect": ["count": count(), "every": duration(), "empty": flag()]]
    case 9: ["debounce": ["for": duration(), "flush": flag()]]
    case 10...11: ["throttle": ["for": duration(), "latest": flag()]]
    case 12: ["merge": publishers(depth: depth)]
    case 13: ["combineLatest": publishers(depth: depth)]
    default: ["flatMap": ["publisher": publisher(depth: depth - 1), "maxPublishers": count()]]
    }
  }
}
