import Core
import JSON
import TestSupport

@testable import Operators

/// Makes a random pipeline and script from a seed, drawing on every name in the catalogue.
struct RandomPipelines {
  /// These wait for the world to answer, so where a run yields or is restored can move their output.
  static let outwardNames: Set = ["http", "sse"]

  /// The names that were drawn. One with no recipe here is left out.
  private(set) var sources: Set<String> = []
  private(set) var operators: Set<String> = []
  private var random: SeededRandom
  private var excluded: Set<String>

  init(seed: Int, excluding excluded: Set<String> = []) {
    random = SeededRandom(seed: seed)
    self.excluded = excluded
  }

  mutating func makeCase() -> Case {
    var time = 0
    let script = (0..<random.number(in: 0...20)).map { _ in
      time += random.pick([0, 0, 5, 10, 25])
      return step(at: time)
    }
    return Case(json: [
      "pipeline": publisher(depth: 2), "script": .array(script),
      "pipelines": [
        "named": pipeline(["subject": "b"], ["delay": "5ms"]),
        "own": [
          "params": ["n": 1],
          "operators": [["dropFirst": ["$jq": "$n"]], ["delay": "5ms"], ["map": "., $n"]],
        ],
      ],
      "demand": random.pick([0, 1, 3, 40]), "until": JSON(time + 60),
    ])
  }

  private mutating func step(at time: Int) -> JSON {
    let at = JSON(time)
    let subject = random.pick(["a", "b"] as [JSON])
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
  private mutating func flag() -> JSON { .bool(random.chance(oneIn: 2)) }
  private mutating func test() -> JSON { random.pick([". != 2", ". < 3", ". + 1 > 2"]) }
  private mutating func count() -> JSON {
    random.pick([1, 2, 3, ["$jq": "random * 3 + 1 | floor"]])
  }

  private mutating func publisher(depth: Int) -> JSON {
    guard depth >= 0 else {
      return random.pick([["subject": "b"], ["just": 1], ["timer": "20ms"]])
    }
    // Subjects come up more often than their share, since only they follow the script.
    let source = random.chance(oneIn: 3) ? ["subject": "a"] : call(.source, depth: depth)
    return ["source": source, "operators": stages(depth: depth)]
  }

  private mutating func stages(depth: Int) -> JSON {
    .array(
      (0..<random.number(in: 0...max(0, depth + 1))).map { _ in call(.operator, depth: depth) })
  }

  private mutating func stagesOfGroup(depth: Int) -> JSON {
    let outer = excluded
    defer { excluded = outer }
    excluded.insert("bucket")
    return stages(depth: depth)
  }

  private mutating func bucket() -> JSON {
    var members: JSON.Object = random.pick([
      ["every": duration()], ["every": "5ms", "size": "15ms"], ["gap": duration()],
    ])
    if flag() == true { members["key"] = random.pick(["type", ". % 2"]) }
    if flag() == true {
      members["time"] = ". / 100"
      members["lateness"] = duration()
    }
    if flag() == true {
      members["initial"] = 0
      members["next"] = "$acc + ."
    }
    return .object(members)
  }

  private mutating func call(_ role: Catalogue.Role, depth: Int) -> JSON {
    // So do the operators with the most ways to go wrong.
    let favourites =
      role == .operator ? ["groupBy", "flatMap", "switchToLatest", "zip"] : ["merge"]
    let entry = random.pick(
      Catalogue.entries(of: role).filter { !excluded.contains($0.name) }
        .flatMap { Array(repeating: $0, count: favourites.contains($0.name) ? 4 : 1) })
    let name = random.pick(entry.names)
    let isOwnOperator = role == .operator && name == "pipeline"
    guard
      let argument = isOwnOperator
        ? ["name": "own", "params": ["n": count()]] : argument(for: entry, depth: depth - 1)
    else { return "unknown" }
    if role == .source { sources.insert(name) } else { operators.insert(name) }
    return [name: argument]
  }

  private mutating func argument(for entry: Entry, depth: Int) -> JSON? {
    switch entry.name {
    case _ where entry.signature.members.isEmpty: [:]
    case "subject": random.pick(["a", "b"])
    case "pipeline": "named"
    case "presence": "lobby"
    case "just", "fail", "replaceNil", "replaceEmpty", "replaceError", "contains": value()
    case "sequence": [value(), value(), value()]
    case "record": ["values": [value()], "fail": "no"]
    case "timer": flag() == true ? duration() : ["every": duration(), "times": count()]
    case "timeline": [["at": 0, "value": 8], ["at": 10, "value": 9], ["at": 20, "finish": true]]
    case "if":
      ["test": "random < 0.5", "then": publisher(depth: depth), "else": publisher(depth: depth)]
    case "merge", "concat", "zip", "combineLatest", "withLatestFrom":
      .array((0..<random.number(in: 1...2)).map { _ in publisher(depth: depth) })
    case "http", "sse": "https://example.com/"
    case "map", "compactMap": random.pick([". + 1", "., .", ".[]", "."])
    case "scan", "reduce": ["initial": 0, "next": "$acc + ."]
    case "flatMap": ["publisher": publisher(depth: depth), "maxPublishers": count()]
    case "switchToLatest", "prepend", "append", "catch", "dropUntilOutputFrom",
      "prefixUntilOutputFrom":
      publisher(depth: depth)
    case "groupBy":
      [
        "key": random.pick([".", ". % 2", "0"]), "operators": stagesOfGroup(depth: depth),
        "idle": random.pick(["10ms", "1h"]), "maxGroups": count(),
      ]
    case "filter", "dropWhile", "prefixWhile", "containsWhere", "allSatisfy", "breakpoint": test()
    case "first", "last": random.pick([[:], test()])
    case "removeDuplicates": random.pick([[:], ["by": ". < $previous"], ["key": "type"]])
    case "min", "max": random.pick([[:], ["key": "-."], ["by": ".[0] + 0 > .[1]"]])
    case "bucket": bucket()
    case "lookup": random.pick([#""b""#, "."])
    case "decode": random.pick([[:], ["type": "number?"]])
    case "assertNoFailure": "message"
    case "prefix", "dropFirst": random.pick([0, 5, count()])
    case "output": random.pick([count(), ["from": 1, "to": 4]])
    case "collect":
      random.pick([[:], count(), ["count": count(), "every": duration(), "empty": flag()]])
    case "window": random.pick([["count": count()], ["age": duration()]])
    case "buffer":
      ["size": count(), "whenFull": random.pick(["wait", "dropOldest", "dropNewest", "fail"])]
    case "delay": duration()
    case "debounce": ["for": duration(), "flush": flag()]
    case "throttle": ["for": duration(), "latest": flag()]
    case "timeout": random.pick([duration(), ["after": duration(), "error": "late"]])
    case "mapError": random.pick([".code", ". + 1"])
    case "retry": random.pick([count(), ["times": "unlimited", "delay": duration(), "factor": 2]])
    case "assign", "handleEvents", "print": "out"
    default: nil
    }
  }
}
