import Broker
import Core
import JSON
import Log
import Subjects
import TestSupport
import Testing

/// The system's clock may be wrong, and be set right.
struct ClockTests {
  private let world = World(isPersistent: true)
  private let year = Interval.hours(24 * 365)

  private func dates() -> [Double] {
    var dates: [Double] = []
    world.port.subjects.history.values(of: name("s"), from: nil, limit: 100) { history in
      guard let page = try? history.get().page else { return }
      dates = page.records.map { page.date(of: $0).seconds.rounded() }
    }
    world.settle()
    return dates
  }

  private func publish(_ value: JSON, key: String) -> Int? {
    var change = Change(to: name("s"), values: batch([value]))
    change.extras.key = IdempotencyKey(key, digest: 0)
    let outcome = world.submit(change)
    world.settle()
    return outcome.receipt?.position.offset
  }

  @Test func aJumpRemovesNothingAndNewValuesGetTheRightTime() throws {
    try world.define("s", ["retain": ["age": "1m"]])
    #expect(publish(1, key: "k") == 1)
    world.clock.shiftDate(by: year)
    world.wait(.seconds(10))
    #expect(publish(1, key: "k") == 1)
    world.publish("s", 2)
    world.clock.shiftDate(by: year * -1)
    world.wait(.seconds(10))
    world.publish("s", 3)
    try world.crash()
    #expect(dates() == [0, 31_536_010, 20])
    let recent = try world.subscribe(
      .subject(named: "s"), options: ReadOptions(from: .ago(.seconds(15))))
    #expect(recent.take() == ["s=2", "s=3"])
    for _ in 0..<55 { world.wait(.seconds(1)) }
    #expect(world.stored("s") == [3])
  }

  @Test func valuesFromAClockThatWasAheadStillAgeAndKeysStillExpire() throws {
    world.clock.shiftDate(by: year)
    try world.restart()
    try world.define("s", ["retain": ["age": "20m"]])
    #expect(publish(1, key: "k") == 1)
    world.port.shutDown {}
    world.settle()
    world.clock.shiftDate(by: year * -1)
    try world.crash()
    #expect(publish(1, key: "k") == 1)
    world.wait(.minutes(11))
    #expect(publish(2, key: "k") == 2)
    world.wait(.minutes(10))
    #expect(world.stored("s") == [2] && dates() == [660])
  }

  @Test func downtimeCountsByTheSystemsClock() throws {
    try world.define("s", ["retain": ["age": "1m"]])
    world.publish("s", 1)
    try world.restart(downFor: .minutes(2))
    #expect(world.stored("s") == [])
  }
}
