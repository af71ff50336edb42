import Broker
import Core
import Foundation
import JSON
import Log
import Subjects
import TestSupport
import Testing

/// Seeded runs of a group whose workers acknowledge, refuse, stall and vanish, through bursts past
/// retention, a failing store and crashes. Each delivery is held to the promises of docs/groups.md.
///
/// `WEIR_SEEDS=7` replays one seed, and `WEIR_SEEDS=1-50000` runs many.
struct GroupPromiseTests {
  @Test func everyRunKeepsThePromises() throws {
    let seeds = try chosenSeeds(usually: 1...40)
    var seen: Set<String> = []
    for seed in seeds {
      let trial = try Trial(seed: seed)
      try trial.run(steps: 600)
      try #require(trial.auditor.faults.first == nil, "WEIR_SEEDS=\(seed)")
      seen.formUnion(trial.auditor.situations)
    }
    guard seeds.count >= 40 else { return }
    #expect(
      seen == ["lapse", "nack", "again after a crash", "dead", "key", "failed ack", "vanished"])
  }
}

/// Knows what workers have been told, and finds the deliveries that contradict it.
private final class GroupAuditor {
  private struct History {
    let id: DeliveryID
    var attempt = 0
    /// The server that has made the last delivery, counted in crashes.
    var life = 0
    /// No other delivery may come before this.
    var outUntil = Instant(nanoseconds: .min)
    var wasGivenBack = false
    var isAckSent = false
    var isAckAnswered = false
  }

  static let ackWithin = Interval.milliseconds(400)

  private(set) var faults: [String] = []
  var situations: Set<String> = []
  var life = 0
  private let keys: Int?
  private let attempts: Int?
  /// Values are numbers, in the order of publishing.
  private var histories: [Int: History] = [:]
  /// By key.
  private var newest: [Int: Int] = [:]

  init(keys: Int?, attempts: Int?) {
    self.keys = keys
    self.attempts = attempts
  }

  /// `published` is every value that has been stored so far.
  func didDeliver(_ delivery: Delivery, at now: Instant, published: [Int]) {
    let number = delivery.number
    var history = histories[number] ?? History(id: delivery.id, life: life)
    require(history.id == delivery.id, "\(number) has another id")
    require(!history.isAckAnswered, "\(number) came after its ack")
    if history.life == life {
      require(now >= history.outUntil, "\(number) is with two workers")
      require(delivery.attempt == history.attempt + 1, "\(number) has the wrong attempt")
      if history.attempt > 0 { situations.insert(history.wasGivenBack ? "nack" : "lapse") }
    } else {
      situations.insert("again after a crash")
    }
    require(delivery.attempt <= attempts ?? .max, "\(number) came too often")
    checkOrder(of: number, among: published)
    history.attempt = delivery.attempt
    history.life = life
    history.outUntil = now + Self.ackWithin
    history.wasGivenBack = false
    histories[number] = history
  }

  func willGiveBack(_ delivery: Delivery) {
    guard histories[delivery.number]?.attempt == delivery.attempt else { return }
    histories[delivery.number]?.outUntil = Instant(nanoseconds: .min)
    histories[delivery.number]?.wasGivenBack = true
  }

  func willAcknowledge(_ delivery: Delivery) { histories[delivery.number]?.isAckSent = true }

  func didAcknowledge(_ delivery: Delivery) { histories[delivery.number]?.isAckAnswered = true }

  func finish(published: [Int], dead: [Int], status: GroupStatus) {
    if !dead.isEmpty { situations.insert("dead") }
    require(published.count >= 20, "only \(published.count) values were published")
    for number in published {
      let history = histories[number]
      require(history?.isAckSent == true || dead.contains(number), "\(number) was lost")
      require(
        history?.isAckAnswered != true || !dead.contains(number),
        "\(number) is acknowledged and dead")
    }
    require(Set(histories.values.map(\.id)).count == histories.count, "two values have one id")
    require(
      status.waiting + status.pending == 0 && status.acked + status.dead == published.count,
      "the counts are \(status)")
  }

  func require(_ condition: Bool, _ fault: @autoclosure () -> String) {
    if !condition { faults.append(fault()) }
  }

  private func checkOrder(of number: Int, among published: [Int]) {
    let key = number % (keys ?? 1)
    guard let previous = published.last(where: { $0 < number && $0 % (keys ?? 1) == key }) else {
      return
    }
    require(histories[previous] != nil, "\(number) came before \(previous)")
    guard keys != nil else { return }
    situations.insert("key")
    require(number >= newest[key] ?? 0, "\(number) came after a later value of its key")
    newest[key] = number
    let mayBeSettled = histories[previous].map { $0.isAckSent || $0.attempt == attempts } == true
    require(mayBeSettled, "\(number) came while \(previous) had its key")
  }
}

private final class Trial {
  let auditor: GroupAuditor
  private var random: SeededRandom
  private let world: World
  private let group = name("g")
  private var lastNumber = 0
  private var inHand: [Delivery] = []
  /// The worker whose take is open. With one at a time, replies come in the order of delivering.
  private var taking: UInt64?

  init(seed: Int) throws {
    random = SeededRandom(seed: seed)
    var limits = Limits()
    let isPersistent = !random.chance(oneIn: 4)
    if isPersistent, random.chance(oneIn: 2) { limits.memory = 4000 }
    world = World(loops: random.number(in: 1...3), limits: limits, isPersistent: isPersistent)
    let keys = random.pick([nil, 1, 4])
    let attempts = random.pick([nil, 2, 3])
    auditor = GroupAuditor(keys: keys, attempts: attempts)
    try world.define("in.*", ["retain": ["values": 3, "age": "500ms"]])
    let definition: JSON = [
      "subject": "in.*", "ackWithin": .string(GroupAuditor.ackWithin.description),
      "backoff": ["delay": "20ms"], "maxPending": random.pick([3, 20, 10_000]),
      "key": keys.map { .string(". % \($0)") } ?? .null,
      "attempts": attempts.map { JSON($0) } ?? "unlimited",
    ]
    let box = Box<Result<Bool, BrokerError>>()
    world.port.registrar.define(group: group, as: definition, if: nil) { box.value = $0 }
    world.settle()
    _ = try #require(box.value).get()
  }

  func run(steps: Int) throws {
    for _ in 0..<steps { try step() }
    world.wait(.seconds(10))
    var idleTurns = 0
    while idleTurns < 5 {
      take()
      world.wait(.milliseconds(200))
      idleTurns = inHand.isEmpty ? idleTurns + 1 : 0
      while let delivery = inHand.popLast() { acknowledge(delivery) }
      world.wait(.milliseconds(200))
    }
    guard case .deliveries(let dead, _) = try ask(.listDead(after: nil, limit: 10_000)),
      case .status(let status) = try ask(.describe)
    else { return auditor.require(false, "the group does not answer") }
    auditor.finish(published: published, dead: dead.map(\.number), status: status)
    auditor.require(world.port.subjects.directory.metrics.heldBytes == 0, "values are still held")
  }

  private var published: [Int] { world.store.journal.compactMap { JSON(minified: $0.bytes).int } }

  private func step() throws {
    switch random.number(in: 0..<100) {
    case ..<6: publish()
    case ..<20: take()
    case ..<40 where !inHand.isEmpty: work()
    case 40..<41: leave()
    case 41..<62: random.pick(world.loops).runPass()
    case 62..<90 where world.store.waitingCount > 0:
      world.store.answer(
        at: random.number(in: 0..<world.store.waitingCount), failing: random.chance(oneIn: 12))
    case 90..<99:
      world.clock.advance(by: .milliseconds(random.number(in: 1...300)), running: world.loops)
    case 99... where world.store.isPersistent: try crash()
    default: break
    }
  }

  /// Another subject takes sequences between the group's own.
  private func publish() {
    let values = (0..<random.pick([1, 1, 2, 12])).map { _ in
      lastNumber += 1
      return JSON(lastNumber)
    }
    world.submit(Change(to: name(random.pick(["in.a", "in.b"])), values: batch(values)))
    if random.chance(oneIn: 2) { world.submit(Change(to: name("other"), values: batch(["other"]))) }
  }

  /// It goes through the group's own loop, where a reply comes at the moment of delivering.
  private func take() {
    guard taking == nil else { return }
    let take = GroupRequest.Take(
      limit: random.pick([1, 2, 8]), wait: random.pick([.zero, .milliseconds(150)]))
    taking = take.worker
    world.port.groups.send(.take(take), to: group) { [self] reply in
      taking = nil
      guard case .deliveries(let deliveries, _) = reply else { return }
      let published = published
      for delivery in deliveries {
        auditor.didDeliver(delivery, at: world.port.loop.now, published: published)
      }
      inHand += deliveries
    }
  }

  private func leave() {
    if let taking { world.port.groups.send(.leave(worker: taking), to: group) { _ in } }
  }

  /// A delivery that stays in hand is with a worker that stalls.
  private func work() {
    let delivery = inHand.remove(at: random.number(in: inHand.indices))
    switch random.number(in: 0..<10) {
    case ..<6: acknowledge(delivery)
    case ..<8:
      auditor.willGiveBack(delivery)
      world.port.groups.send(
        .nack([delivery.id], attempt: delivery.attempt, delay: nil, reason: nil), to: group
      ) { _ in }
    case ..<9:
      random.pick(world.ports).groups.send(
        .extend([delivery.id], attempt: delivery.attempt), to: group
      ) { _ in }
      inHand.append(delivery)
    default: auditor.situations.insert("vanished")
    }
  }

  private func acknowledge(_ delivery: Delivery) {
    auditor.willAcknowledge(delivery)
    random.pick(world.ports).groups.send(.ack([delivery.id]), to: group) { [auditor] reply in
      switch reply {
      case .count: auditor.didAcknowledge(delivery)
      case .refusal(.unavailable): auditor.situations.insert("failed ack")
      default: auditor.require(false, "an ack got \(reply)")
      }
    }
  }

  /// A commit that is under way may reach the disk without anyone hearing of it.
  private func crash() throws {
    world.store.silence()
    while world.store.waitingCount > 0 { world.store.answer(failing: random.chance(oneIn: 2)) }
    auditor.life += 1
    taking = nil
    try world.crash()
  }

  private func ask(_ request: GroupRequest) throws -> GroupReply {
    let box = Box<GroupReply>()
    world.port.groups.send(request, to: group) { box.value = $0 }
    world.settle()
    return try #require(box.value)
  }
}

extension Delivery {
  fileprivate var number: Int { JSON(minified: value).int ?? -1 }
}
