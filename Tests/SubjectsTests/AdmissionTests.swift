import Core
import Log
import Testing

@testable import Subjects

struct AdmissionTests {
  private let bench = Bench()

  private func makeFullQueue() throws -> any Reader {
    try bench.define("q") {
      $0.whenFull = .block
      $0.retention.values = 1
    }
    let reader = try bench.read("q")
    try bench.publish("0", to: "q")
    return reader
  }

  @Test func theRulesNeedNoTable() throws {
    let sequencer = Sequencer(clock: bench.clock, epochs: EpochHistory(current: Epoch(bits: 1)))
    let rules = AdmissionRules(keys: bench.port.hub.withTable(\.keys), sequencer: sequencer)
    let ended = try subject("s")
    ended.ending = (.finished, 1)
    let value = try change("1", to: "s")
    #expect(throws: Refusal.completed) {
      try rules.verdict(on: value, for: ended, after: InFlight())
    }
    guard case .take(1) = try rules.verdict(on: value, for: subject("s"), after: InFlight()) else {
      Issue.record("An open subject did not take a value")
      return
    }
  }

  @Test func waitersGoInOrderAndThoseThatGiveUpAreLeftOut() throws {
    let reader = try makeFullQueue()
    let outcomes = try (1...6).map {
      bench.submit(try change("\($0)", to: "q"), wait: $0.isMultiple(of: 2) ? .seconds(1) : nil)
    }
    #expect(try bench.status(of: "q")?.blocked == 6)
    bench.wait(.seconds(2))
    #expect(outcomes.count { $0.withLock { $0 == .failure(.full) } } == 3)
    #expect(bench.drain(reader) == ["q=0", "q=1", "q=3", "q=5"])
    #expect(try bench.status(of: "q")?.blocked == 0)
  }

  @Test func aRetryThatTimesOutAfterItsTwinWasCommittedGetsTheReceipt() throws {
    let reader = try makeFullQueue()
    let first = bench.submit(try change("1", to: "q", key: "k"))
    bench.submit(try change("2", to: "q"))
    let retry = bench.submit(try change("1", to: "q", key: "k"), wait: .seconds(1))
    _ = reader.next(demand: 1)
    bench.wait(.seconds(2))
    let receipt = try #require(first.withLock { $0 }).get()
    #expect(retry.withLock { $0 } == .success(receipt))
  }

  @Test func aServerWithLittleMemoryStillTakesFiftyThousandKeys() throws {
    let small = Bench { $0.memory = 4096 }
    let outcomes = try (0..<50_000).map { small.submit(try change("1", to: "s", key: "key-\($0)")) }
    #expect(!outcomes.contains { $0.withLock { $0 == .failure(.tooManyKeys) } })
  }

  @Test func thoseThatWaitAtADeletedSubjectGoToItsNextIncarnation() throws {
    let reader = try makeFullQueue()
    defer { reader.close() }
    for value in ["1", "2"] { bench.submit(try change(value, to: "q")) }
    bench.submit(Change(to: try name("q"), ending: .deleted))
    #expect(try bench.status(of: "q")?.published == 2)
  }

  @Test func aReservationKeepsItsRoomUntilItIsReleased() throws {
    let reader = try makeFullQueue()
    #expect(bench.drain(reader) == ["q=0"])
    let reply = bench.port.reserve(for: try change("1", to: "q")) { _ in }
    guard case .settled(.success(let reservation)) = reply else {
      Issue.record("An empty subject had no room")
      return
    }
    try bench.publish("2", to: "q")
    #expect(bench.drain(reader) == [])
    bench.port.release([reservation])
    bench.settle()
    #expect(bench.drain(reader) == ["q=2"])
  }
}
