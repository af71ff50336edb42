import Broker
import Core
import JSON
import Log
import Subjects
import TestSupport

/// One seeded run. Loops and the store take steps in any order, as threads would.
final class Simulation {
  static let subjects = ["s.a", "s.b", "s.c"]

  let world: World
  var random: SeededRandom
  private(set) var faults: [String] = []
  private(set) var situations: Set<String> = []
  /// The settings of each name, which every incarnation of it gets.
  private(set) var definitions: [String: JSON] = [:]
  /// The subjects that have been asked to go away at some time.
  private(set) var deleted: Set<String> = []

  private var clients: [Client] = []
  private var published = 0
  private var outstanding = 0
  private var acknowledged: [JSON] = []
  private var refused: [JSON] = []
  private var lastKeyed: Change?
  private var history: [String: [JSON]] = [:]
  private var places: [JSON: (index: Int, sequence: UInt64)] = [:]

  init(seed: Int) throws {
    random = SeededRandom(seed: seed)
    var limits = Limits()
    if random.chance(oneIn: 2) { limits.memory = 2500 }
    limits.cursorsPerReader = [0, 1, limits.cursorsPerReader][seed % 3]
    world = World(
      loops: random.number(in: 1...3), limits: limits, isPersistent: random.chance(oneIn: 2))
    for subject in Self.subjects {
      var definition: JSON.Object = random.pick([
        [:], [:], ["kind": "currentValue"], ["kind": "replay", "count": 3],
      ])
      definition["retain"] = [
        "values": random.pick([2, 5, 40]), "age": random.pick([.null, .null, "3s"]),
      ]
      definition["whenFull"] = random.pick(["dropOldest", "dropOldest", "block"])
      definitions[subject] = .object(definition)
      // A name is a pattern too, so each incarnation that first use creates gets these settings.
      try world.define("*.\(subject.suffix(1))", .object(definition))
    }
    try Client.definePipelines(in: world)
  }

  func run(steps: Int) throws {
    // Brokers that crashed keep this alive through their callbacks, and with it the store's files.
    defer { world.store.close() }
    for _ in 0..<steps where faults.isEmpty { try step() }
    for _ in 0..<3 {
      for client in clients { try client.catchUp() }
      world.wait(.seconds(1))
    }
    for client in clients { try client.finish() }
    world.settle()
    checkWhatRemains()
  }

  func fault(_ message: String) { faults.append(message) }
  func note(_ situation: String) { situations.insert(situation) }

  /// How many values the name has had committed, over all its incarnations.
  func count(of subject: String) -> Int {
    readJournal()
    return history[subject]?.count ?? 0
  }

  /// Where a committed value is in its name's history, and in the store's.
  func place(of value: JSON) -> (index: Int, sequence: UInt64)? {
    if places[value] == nil { readJournal() }
    return places[value]
  }

  private func step() throws {
    switch random.number(in: 0..<100) {
    case ..<18: publish()
    case ..<19: complete()
    case ..<20 where world.store.isPersistent: if random.chance(oneIn: 2) { try crash() }
    case ..<45: random.pick(world.loops).runPass()
    case ..<60 where world.store.waitingCount > 0:
      let index = random.number(in: 0..<world.store.waitingCount)
      world.store.answer(at: index, failing: random.chance(oneIn: 8))
    case ..<60: break
    case ..<62:
      world.clock.advance(by: .milliseconds(random.number(in: 1...700)), running: world.loops)
    case ..<65 where clients.count < 8: clients.append(try Client(in: self))
    default: if !clients.isEmpty { try random.pick(clients).act() }
    }
  }

  /// A commit that is under way may reach the disk without anyone hearing of it.
  private func crash() throws {
    note("crash")
    world.store.silence()
    while world.store.waitingCount > 0 { world.store.answer(failing: random.chance(oneIn: 2)) }
    for client in clients { client.loseConnection() }
    outstanding = 0
    try world.crash()
    let kept = Set(world.store.contents.logs.map(\.state.name.description))
    // A subject that had nothing yet may not have been stored, and then begins a new incarnation.
    deleted.formUnion(Self.subjects.filter { !kept.contains($0) && count(of: $0) == 0 })
  }

  private func publish() {
    var change = Change(to: name(random.pick(Self.subjects)))
    if let lastKeyed, random.chance(oneIn: 10) {
      change = lastKeyed
    } else {
      change.values = batch(
        (0..<random.pick([1, 1, 1, 2, 6])).map { _ in
          published += 1
          return [.string(change.subject.description), JSON(published)]
        })
      change.isDivisible = random.chance(oneIn: 4)
      // A key lasts as long as its subject's incarnation.
      if !change.isDivisible, change.subject.description == Self.subjects[0],
        random.chance(oneIn: 2)
      {
        change.extras.key = IdempotencyKey("key\(published)", digest: 0)
        lastKeyed = change
      }
    }
    let values = change.values.map { JSON(minified: Array($0)) }
    if change.extras.key != nil, place(of: values[0]) != nil { note("replayed") }
    submit(change) { [self] count in
      acknowledged += values.prefix(count)
      if change.extras.key == nil { refused += values.dropFirst(count) }
    }
  }

  private func complete() {
    let subject = random.pick(Array(Self.subjects.dropFirst()))
    let ending = random.pick([
      Ending.deleted, .deleted, .finished, .failed(error: Array(#"{"code":"x"}"#.utf8)),
    ])
    if ending == .deleted { deleted.insert(subject) }
    submit(Change(to: name(subject), ending: ending)) { _ in }
  }

  private func submit(_ change: Change, then count: @escaping (Int) -> Void) {
    outstanding += 1
    random.pick(world.ports).subjects.submit(change, wait: random.pick([nil, .milliseconds(300)])) {
      [self] outcome in
      outstanding -= 1
      count((try? outcome.get().count) ?? 0)
      if case .failure(let refusal) = outcome { note(String("\(refusal)".prefix { $0 != "(" })) }
    }
  }

  private func readJournal() {
    for committed in world.store.journal.dropFirst(places.count) {
      let value = JSON(minified: committed.bytes)
      let subject = value.array?[0].string ?? ""
      if places[value] != nil { return fault("\(value) was committed twice") }
      places[value] = (history[subject, default: []].count, committed.sequence)
      history[subject, default: []].append(value)
    }
  }

  private func checkWhatRemains() {
    readJournal()
    if world.store.reads > 0 { note("read back") }
    if world.store.searches > 0 { note("search") }
    if outstanding > 0 { fault("\(outstanding) publishes were never answered") }
    if let lost = acknowledged.first(where: { places[$0] == nil }) {
      fault("\(lost) was acknowledged, not stored")
    }
    if let kept = refused.first(where: { places[$0] != nil }) {
      fault("\(kept) was refused, yet stored")
    }
    if world.port.subscriptions.ids(reading: nil).count > 0 {
      fault("a subscription outlived its client")
    }
    for subject in Self.subjects
    where world.port.subjects.directory.status(of: name(subject))?.subscribers ?? 0 > 0 {
      fault("\(subject) still has a reader")
    }
  }
}

extension SeededRandom {
  mutating func number(in range: Range<Int>) -> Int {
    number(in: range.lowerBound...range.upperBound - 1)
  }
}
