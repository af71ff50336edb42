import Core
import JSON
import Operators
import Streams
import TestSupport
import Testing

struct SnapshotTests {
  private let environment = FakeEnvironment()
  private let grouped = pipeline(
    ["sequence": [1, 2, 3, 1]], ["append": "never"],
    ["groupBy": ["key": ".", "operators": [["window": ["count": 2]], ["debounce": "1s"]]]])

  private func restore(
    _ definition: JSON, params: JSON.Object = [:], from bytes: [UInt8]
  ) throws -> Run {
    let pipeline = try Pipeline(definition, limits: Limits())
    return try pipeline.start(
      pipeline.arguments(values: params), in: environment, restoring: Snapshot(bytes: bytes)
    ) {}
  }

  private func save(_ definition: JSON, at time: Int = 0) throws -> [UInt8] {
    let subscriber = try Subscriber(to: definition)
    subscriber.environment.advance(toMillisecond: time)
    return try #require(subscriber.subscription).save().bytes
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
    environment.send(.gap(missed: 2, subject: name), to: name)
    environment.publish(Array(#"["\u00e9",1.0E2]"#.utf8), to: name)
    subscriber.settle()
    try subscriber.restart()
    subscriber.request(1)
    #expect(subscriber.events.first == ["at": 0, "gap": 2])
    #expect(subscriber.items.map { String(utf8: $0.encoded) } == [#"["\u00e9",1.0E2]"#])
  }

  @Test func groupsInWhichNothingHappensKeepTheirBytes() throws {
    let (early, late) = (try save(grouped, at: 300), try save(grouped, at: 900))
    // Only the run's clock, which comes after the stages, and the checksum differ.
    #expect(early.count == late.count)
    #expect(early.dropLast(24) == late.dropLast(24))
  }

  @Test func aSnapshotOfAnotherDefinitionOrOtherArgumentsIsRefused() throws {
    let definition: JSON = ["params": ["n": 1], "source": "never"]
    let bytes = try save(definition)
    #expect(throws: SnapshotError.mismatched) { try restore(grouped, from: bytes) }
    #expect(throws: SnapshotError.mismatched) {
      try restore(definition, params: ["n": 2], from: bytes)
    }
  }

  @Test func aSnapshotThatIsCutShortOrChangedIsRefused() throws {
    let bytes = try save(grouped)
    for index in bytes.indices {
      var changed = bytes
      changed[index] ^= 1
      for damaged in [changed, Array(bytes[..<index])] {
        #expect(throws: SnapshotError.damaged) { try restore(grouped, from: damaged) }
      }
    }
    #expect(environment.isQuiet)
  }

  @Test func aSnapshotFromAnotherVersionIsRefused() throws {
    let bytes = sealed([99] + (try save(grouped)).dropFirst().dropLast(8))
    #expect(throws: SnapshotError.unknownVersion(99)) { try restore(grouped, from: bytes) }
  }

  @Test func damageThatTheChecksumMissesNeverTraps() throws {
    var random = SeededRandom(seed: 1)
    for seed in 0..<150 {
      var generator = RandomPipelines(seed: seed, excluding: ["pipeline"])
      let definition = try #require(generator.makeCase().json["pipeline"])
      let content = Array(try save(definition, at: 15).dropLast(8))
      for _ in 0..<10 {
        var changed = content
        changed[random.number(in: 10...content.count - 1)] = random.pick([0, 1, 2, 127, 255])
        let run = try? restore(definition, from: sealed(changed))
        for _ in 0..<5 { _ = run?.poll(demand: true) }
      }
    }
    #expect(environment.isQuiet)
  }

  private func sealed(_ content: [UInt8]) -> [UInt8] {
    let sum = content.reduce(0xcbf2_9ce4_8422_2325) { ($0 ^ UInt64($1)) &* 0x100_0000_01b3 }
    return content + (0..<8).map { UInt8(truncatingIfNeeded: sum >> (8 * $0)) }
  }
}
