import Core
import JSON
import Operators
import Signals
import Streams
import TestSupport
import Testing

struct SnapshotTests {
  private let environment = FakeEnvironment()
  private let grouped = pipeline(
    ["sequence": [1, 2, 3, 1]], ["append": "never"],
    ["groupBy": ["key": ".", "operators": [["window": ["count": 2]], ["debounce": "1s"]]]])

  private func restore(
    _ definition: JSON, params: JSON.Object = [:], from snapshot: Snapshot
  ) throws -> Run {
    let pipeline = try Pipeline(definition, limits: Limits())
    return try pipeline.start(
      pipeline.arguments(values: params), in: environment, restoring: snapshot
    ) {}
  }

  private func save(_ definition: JSON, at time: Int = 0) throws -> Snapshot {
    let subscriber = try Subscriber(to: definition)
    subscriber.environment.advance(toMillisecond: time)
    return try #require(subscriber.save())
  }

  @Test func aRunGoesOnInAFreshEnvironmentWithTheTimeThatItHadLeft() throws {
    let run = try restore(grouped, from: save(grouped, at: 400))
    #expect(environment.loop.nextDeadline == Instant(nanoseconds: 0) + .milliseconds(600))
    environment.advance(toMillisecond: 600)
    var values: [JSON] = []
    while case .value(let item) = run.poll(demand: true) { values.append(item.value) }
    #expect(values == [[2], [3], [1, 1]])
  }

  @Test func downtimeIsNoTimeToARun() throws {
    let subscriber = try Subscriber(to: pipeline(["timer": "1s"], "measureInterval"))
    subscriber.environment.advance(toMillisecond: 1300)
    try subscriber.restart(after: .seconds(10))
    subscriber.request(0)
    subscriber.environment.advance(toMillisecond: 12_000)
    #expect(subscriber.events == [["at": 1000, "value": 1000], ["at": 12_000, "value": 1000]])
  }

  @Test func waitingGapsAndExactBytesSurvive() throws {
    let name = try #require(Name("a"))
    let subscriber = try Subscriber(
      to: pipeline(["subject": "a"], ["buffer": ["size": 1]]), in: environment, demand: 0)
    environment.send(.signal(.gap(missed: 2, subject: name)), to: name)
    environment.publish(Array(#"["\u00e9",1.0E2]"#.utf8), to: name)
    subscriber.settle()
    try subscriber.restart()
    subscriber.request(1)
    #expect(subscriber.events.first == ["at": 0, "gap": 2])
    #expect(subscriber.items.map { String(utf8: $0.encoded) } == [#"["\u00e9",1.0E2]"#])
  }

  @Test func onlyTheGroupsThatChangedAreSaved() throws {
    let name = try #require(Name("a"))
    let definition = pipeline(
      ["subject": "a"], ["groupBy": ["key": ".", "operators": ["count"], "idle": "1s"]])
    let subscriber = try Subscriber(to: definition, in: environment)
    func changes(after values: [JSON]) -> [Int: Bool]? {
      for value in values { environment.publish(value.encoded, to: name) }
      subscriber.settle()
      return subscriber.subscription?.saveChanges().parts[1]?.mapValues { $0 != nil }
    }
    #expect(changes(after: ["a", "b", "c"]) == [0: true, 1: true, 2: true])
    environment.advance(toMillisecond: 500)
    #expect(changes(after: []) == [:])
    #expect(changes(after: ["b"]) == [1: true])
    environment.advance(toMillisecond: 1000)
    #expect(changes(after: []) == [0: false, 2: false])
  }

  @Test func aSnapshotIsRefusedByADefinitionThatHasNoPlaceForItsState() throws {
    let snapshot = try save(grouped)
    let error = #expect(throws: SnapshotError.self) {
      try restore(["source": "never"], from: snapshot)
    }
    guard case .cannotSubscribe(let cause) = error else { throw try #require(error) }
    #expect(cause.code == "has_state" && cause.json["pointer"] == "/operators/0")
  }

  @Test func aSnapshotThatIsCutShortOrChangedIsRefused() throws {
    let saved = try save(grouped)
    func damages(to bytes: [UInt8]) -> [[UInt8]] {
      bytes.indices.flatMap { index in
        var changed = bytes
        changed[index] ^= 1
        return [changed, Array(bytes[..<index])]
      }
    }
    var damaged = damages(to: saved.bytes).map { Snapshot(bytes: $0, parts: saved.parts) }
    for part in damages(to: try #require(saved.parts[1]?[0] ?? nil)) as [[UInt8]?] + [nil] {
      var parts = saved.parts
      parts[1]?[0] = part.map(Optional.some)
      damaged.append(Snapshot(bytes: saved.bytes, parts: parts))
    }
    for snapshot in damaged {
      #expect(throws: SnapshotError.damaged) { try restore(grouped, from: snapshot) }
    }
    #expect(environment.isQuiet)
  }

  @Test func aSnapshotFromALaterVersionIsRefused() throws {
    let later = Snapshot(bytes: sealed([99] + (try save(grouped)).bytes.dropFirst().dropLast(4)))
    #expect(throws: SnapshotError.unknownVersion(99)) { try restore(grouped, from: later) }
  }

  @Test func damageThatTheChecksumMissesNeverTraps() throws {
    var random = SeededRandom(seed: 1)
    func damaged(_ bytes: [UInt8], from first: Int) -> [UInt8] {
      var content = Array(bytes.dropLast(4))
      content[random.number(in: first...content.count - 1)] = random.pick([0, 1, 2, 127, 255])
      return sealed(content)
    }
    for seed in 0..<150 {
      var generator = RandomPipelines(seed: seed, excluding: ["pipeline"])
      let definition = try #require(generator.makeCase().json["pipeline"])
      let saved = try save(definition, at: 15)
      for _ in 0..<10 {
        var parts = saved.parts.mapValues { $0.mapValues { $0.map { damaged($0, from: 0) } } }
        // Damage to the outline would keep the other parts from being read at all.
        if random.chance(oneIn: 2) { parts[0] = saved.parts[0] }
        for snapshot in [
          Snapshot(bytes: damaged(saved.bytes, from: 1), parts: saved.parts),
          Snapshot(bytes: saved.bytes, parts: parts),
        ] {
          let run = try? restore(definition, from: snapshot)
          for _ in 0..<5 { _ = run?.poll(demand: true) }
        }
      }
    }
    #expect(environment.isQuiet)
  }

  private func sealed(_ content: [UInt8]) -> [UInt8] {
    let sum = CRC32(of: content[...]).value
    return content + (0..<4).map { UInt8(truncatingIfNeeded: sum >> (8 * $0)) }
  }
}
