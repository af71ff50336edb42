import Core
import JSON
import Streams
import TestSupport
import Testing

/// `bucket` gives the same windows and warnings however a run comes by its values.
struct BucketTests {
  /// Devices whose clocks are off, whose readings straggle, and which sometimes upload a backlog.
  private struct Traffic {
    private(set) var bucket: JSON.Object
    private(set) var script: [(at: Int, reading: JSON)] = []

    init(seed: Int) {
      var random = SeededRandom(seed: seed)
      bucket = random.pick([
        ["every": "1s"], ["every": "1s", "size": "3s"], ["every": "2s", "offset": "300ms"],
        ["gap": "700ms"],
      ])
      bucket["key"] = ".device"
      if !random.chance(oneIn: 4) {
        bucket["time"] = ".at / 1000"
        bucket["lateness"] = random.pick(["0s", "500ms", "2s"])
      }
      if random.chance(oneIn: 2) {
        bucket["initial"] = []
        bucket["next"] = "$acc + [.n + 0]"
      }
      let skews = (0..<200).map { _ in random.pick([0, 0, -4000, -100_000, 2500]) }
      var now = 0
      for number in 0..<120 {
        now += random.pick([0, 0, 50, 100, 400, 1500])
        // Two are busy, and the others are enough for the table to be saved in several parts.
        let device = random.number(in: 0...random.pick([1, 199]))
        let at = now + skews[device] - random.pick([0, 0, 0, 200, 900, 6000])
        let n: JSON = random.chance(oneIn: 25) ? "broken" : JSON(number)
        script.append((now, ["device": JSON(device), "at": JSON(at), "n": n]))
      }
    }

    /// The events without their times. `interfere` is called after each publish.
    func play(
      demand: Int = .max, budget: Int = Run.standardBudget, savesPerRestore: Int? = nil,
      interfere: (Subscriber) throws -> Void = { _ in }
    ) throws -> [JSON] {
      let subscriber = try Subscriber(
        to: pipeline(["subject": "a"], ["bucket": .object(bucket)]), demand: demand, budget: budget,
        savesPerRestore: savesPerRestore)
      for (at, reading) in script {
        subscriber.environment.advance(toMillisecond: at)
        subscriber.environment.publish(reading.encoded, to: try #require(Name("a")))
        try interfere(subscriber)
      }
      subscriber.environment.advance(toMillisecond: 200_000)
      subscriber.request(.max)
      return subscriber.events.map { $0["value"] ?? $0["warning"] ?? $0 }
    }
  }

  @Test(arguments: 0..<20)
  func aReplayOfRandomTrafficEqualsTheLiveRun(seed: Int) throws {
    let traffic = Traffic(seed: seed)
    let live = try traffic.play()
    #expect(live.count > 10)
    #expect(try traffic.play(demand: 0) == live, "Replayed after it was all published")
    var random = SeededRandom(seed: seed)
    let slow = try traffic.play(demand: 0) { if random.chance(oneIn: 4) { $0.request(1) } }
    #expect(slow == live, "With little demand")
    #expect(try traffic.play(budget: 40, savesPerRestore: 23) == live, "Yielding and restored")
  }

  @Test(arguments: [["every": "1s"], ["gap": "1s"]] as [JSON.Object])
  func windowsThatHaveClosedStayClosedAndCostNoSave(shape: JSON.Object) throws {
    var bucket = shape
    bucket["key"] = ".[0]"
    let subscriber = try Subscriber(
      to: pipeline(["subject": "a"], ["bucket": .object(bucket)], ["map": ".key"]), demand: 150)
    // The first key's window is long enough to have parts of its own.
    for key in Array(repeating: 0, count: 100) + (1..<200) {
      let value: JSON = [JSON(key), .string(String(repeating: "x", count: 100))]
      subscriber.environment.publish(value.encoded, to: try #require(Name("a")))
    }
    subscriber.settle()
    _ = subscriber.save()
    subscriber.environment.advance(toMillisecond: 1000)
    try subscriber.restart()
    _ = subscriber.save()
    subscriber.request(.max)
    #expect(subscriber.values == (0..<200).map { JSON($0) })
    #expect(subscriber.subscription?.saveChanges().parts.values.allSatisfy(\.isEmpty) == true)
  }

  @Test func anOutageDoesNotStopTheClock() throws {
    let subscriber = try Subscriber(to: pipeline(["subject": "a"], ["bucket": "10s"]))
    subscriber.environment.publish(JSON(1).encoded, to: try #require(Name("a")))
    subscriber.settle()
    try subscriber.restart(after: .seconds(8))
    subscriber.request(0)
    subscriber.environment.advance(toMillisecond: 60_000)
    #expect(subscriber.events.map { $0["at"] } == [10_000])
  }

  @Test func theClockWaitsForAPublishThatIsBeingCommitted() throws {
    let subscriber = try Subscriber(to: pipeline(["subject": "a"], ["bucket": "1s"]))
    let environment = subscriber.environment
    let subject = try #require(Name("a"))
    environment.publish(JSON(1).encoded, to: subject)
    environment.advance(toMillisecond: 999)
    let slow = environment.publication(JSON(2).encoded, to: subject)
    environment.committingSince = slow.time
    environment.advance(toMillisecond: 1500)
    #expect(subscriber.values == [])

    environment.committingSince = nil
    environment.send(.value(slow), to: subject)
    subscriber.settle()
    #expect(subscriber.values == [["key": .null, "start": 0, "end": 1, "value": [1, 2]]])
  }

  @Test func forgottenKeysGiveTheirMemoryBack() throws {
    let subscriber = try Subscriber(
      to: pipeline(["subject": "a"], ["bucket": ["every": "1s", "key": "."]]))
    var footprints: [Int?] = []
    for day in 0..<3 {
      subscriber.environment.advance(toMillisecond: day * 90_000_000)
      for key in 0..<50 {
        subscriber.environment.publish(
          JSON(100 * (day + 1) + key).encoded, to: try #require(Name("a")))
      }
      subscriber.settle()
      footprints.append(subscriber.subscription?.footprint)
    }
    #expect(Set(footprints).count == 1)
  }
}
