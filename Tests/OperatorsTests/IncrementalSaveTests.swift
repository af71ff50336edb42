import Core
import JSON
import Signals
import Streams
import TestSupport
import Testing

/// A save costs by what has changed, whichever operator holds the values and however deep it stands.
struct IncrementalSaveTests {
  /// Each shape holds on to the values of the subject `a`. Those that play an array hold its elements.
  enum Shape: CaseIterable {
    case delay, buffer, collect, window, groups, innerPublishers
    case delayInGroup, collectInGroup, groupsInGroup, innerPublishersInGroup
    case delayInMerge, bufferInZip, delayInInnerPublisher, delayInLatestPublisher
    case bucketKeys, bucketArray, bucketSession
    case resultsOfMap, arrayInFlatMap, latestArray

    private static let source: JSON = ["subject": "a"]
    private static let delayStage: JSON = ["delay": "1h"]
    private static let delayed = pipeline(source, delayStage)
    private static let bufferStage: JSON = ["buffer": ["size": 100_000]]
    private static let reminder: JSON = ["flatMap": pipeline(["just": ["$jq": "."]], delayStage)]
    private static let byNumber: JSON = ["groupBy": ["key": ".n", "operators": ["last"]]]
    /// Lets one value through for each publish to `b`.
    private static let paced: JSON = ["zip": [["subject": "b"]]]

    private static func grouped(_ stage: JSON) -> JSON {
      pipeline(source, ["groupBy": ["key": ".n % 3", "operators": [stage]]])
    }

    var takesOneArray: Bool { [.resultsOfMap, .arrayInFlatMap, .latestArray].contains(self) }

    var definition: JSON {
      switch self {
      case .delay: Self.delayed
      case .buffer: pipeline(Self.source, Self.bufferStage, Self.paced)
      case .collect: pipeline(Self.source, ["collect": ["every": "1h"]])
      case .window: pipeline(Self.source, ["window": ["age": "1h"]], ["map": "0"])
      case .groups: pipeline(Self.source, Self.byNumber)
      case .innerPublishers: pipeline(Self.source, Self.reminder)
      case .delayInGroup: Self.grouped(Self.delayStage)
      case .collectInGroup: Self.grouped(["collect": ["every": "1h"]])
      case .groupsInGroup: Self.grouped(Self.byNumber)
      case .innerPublishersInGroup: Self.grouped(Self.reminder)
      case .delayInMerge: pipeline(["merge": [Self.delayed, ["subject": "b"]]])
      case .bufferInZip:
        pipeline(["zip": [["subject": "b"], pipeline(Self.source, Self.bufferStage)]])
      case .delayInInnerPublisher: pipeline(["sequence": [1, 2, 3]], ["flatMap": Self.delayed])
      case .delayInLatestPublisher: pipeline(["just": 1], ["switchToLatest": Self.delayed])
      case .bucketKeys: pipeline(Self.source, ["bucket": ["every": "1h", "key": ".n"]])
      case .bucketArray: pipeline(Self.source, ["bucket": "1h"])
      case .bucketSession: pipeline(Self.source, ["bucket": ["gap": "1h"]])
      case .resultsOfMap: pipeline(Self.source, ["map": ".[]"], Self.paced)
      case .arrayInFlatMap:
        pipeline(Self.source, ["flatMap": ["sequence": ["$jq": "."]]], Self.paced)
      case .latestArray:
        pipeline(["subject": "b"], ["withLatestFrom": [Self.source]], ["map": ".[1] | length"])
      }
    }
  }

  private static func value(_ number: Int, padding: Int = 20) -> JSON {
    ["n": JSON(number), "pad": .string(String(repeating: "x", count: padding))]
  }

  private static func publish(_ value: JSON, to subject: String, for subscriber: Subscriber) throws
  {
    subscriber.environment.publish(value.encoded, to: try #require(Name(subject)))
    subscriber.settle()
  }

  /// What the saves after 48 small publishes come to, while about `count` values wait.
  private func bytesSaved(by shape: Shape, holding count: Int) throws -> Int {
    let subscriber = try Subscriber(to: shape.definition)
    let values = (0..<count).map { Self.value($0) }
    for value in shape.takesOneArray ? [.array(values)] : values {
      try Self.publish(value, to: "a", for: subscriber)
    }
    _ = subscriber.save()
    var bytes = 0
    for number in count..<count + 48 {
      if !shape.takesOneArray { try Self.publish(Self.value(number), to: "a", for: subscriber) }
      try Self.publish(0, to: "b", for: subscriber)
      let changes = try #require(subscriber.subscription?.saveChanges())
      bytes += changes.parts.values.joined().reduce(changes.bytes.count) {
        $0 + ($1.value?.count ?? 1)
      }
    }
    #expect(subscriber.failureCode == nil)
    return bytes
  }

  @Test(arguments: Shape.allCases)
  func tenTimesTheValuesCostNoMoreToSave(shape: Shape) throws {
    // A window builds an array of all its values for each one, which takes long in a debug build.
    let count = shape == .window ? 48 : 384
    let few = try bytesSaved(by: shape, holding: count)
    let many = try bytesSaved(by: shape, holding: 10 * count)
    #expect(many < few * 5 / 4)
  }

  /// Plays publishes, requests and waits, with a save or a restart between some of them.
  private func play(_ shape: Shape, seed: Int, restarts: Bool) throws -> Subscriber {
    var random = SeededRandom(seed: seed)
    let subscriber = try Subscriber(to: shape.definition, demand: 5)
    var minutes = 0
    var number = 0
    for _ in 0..<60 {
      switch random.number(in: 0...9) {
      case 0..<4:
        let values = (0..<random.pick([1, 2, 30])).map { _ in
          number += 1
          return Self.value(number, padding: random.chance(oneIn: 60) ? 5000 : 60)
        }
        for value in shape.takesOneArray ? [.array(values + values)] : values {
          try Self.publish(value, to: "a", for: subscriber)
        }
      case 4..<6:
        for _ in 0..<random.pick([1, 25]) { try Self.publish(0, to: "b", for: subscriber) }
      case 6..<8: subscriber.request(random.pick([1, 40]))
      default:
        minutes += random.pick([1, 10, 25])
        subscriber.environment.advance(toMillisecond: minutes * 60_000)
      }
      let draw = random.number(in: 0...9)
      guard restarts else { continue }
      if draw < 6 { _ = subscriber.save() }
      if draw == 6 { _ = subscriber.subscription?.saveAll() }
      if draw == 7 { try subscriber.restart() }
      subscriber.environment.loop.schedule(subscriber)
      subscriber.settle()
    }
    for subject in ["a", "b"] {
      subscriber.environment.complete(try #require(Name(subject)), with: .finished)
    }
    subscriber.request(.max)
    subscriber.environment.advance(toMillisecond: (minutes + 120) * 60_000)
    return subscriber
  }

  @Test(arguments: Shape.allCases, 1...3)
  func aRunGoesOnIdenticallyFromMergedChanges(shape: Shape, seed: Int) throws {
    let expected = try play(shape, seed: seed, restarts: false)
    let restarted = try play(shape, seed: seed, restarts: true)
    #expect(restarted.events == expected.events)
    #expect(restarted.events.last?["finish"] == true)
    #expect(restarted.save()?.parts.count == 1, "Only the outline is left")
  }

  @Test func innerPublishersThatEndBetweenTwoSavesAreNeverStored() throws {
    let inner: JSON = ["if": ["test": ". < 3", "then": "never", "else": ["just": 0]]]
    let subscriber = try Subscriber(to: pipeline(["subject": "a"], ["flatMap": inner]))
    for number in 0..<3 { try Self.publish(JSON(number), to: "a", for: subscriber) }
    #expect(subscriber.save()?.parts[1]?.count == 3)
    for number in 3..<100 { try Self.publish(JSON(number), to: "a", for: subscriber) }
    #expect(subscriber.subscription?.saveChanges().parts[1] == [:])
  }

  @Test func theQueuedResultsOfARemovedOperatorAreStillEmitted() throws {
    let subscriber = try Subscriber(
      to: pipeline(["subject": "a"], ["map": "range(.)"]), demand: 1,
      edits: Array(repeating: pipeline(["subject": "a"]), count: 3))
    try Self.publish(200, to: "a", for: subscriber)
    for _ in 0..<3 {
      _ = subscriber.save()
      subscriber.request(20)
      try subscriber.restart()
    }
    subscriber.request(.max)
    #expect(subscriber.values == (0..<200).map { JSON($0) })
  }
}
