import Core
import Testing
import Users

struct ClientLedgerTests {
  private let memory = MemoryAccount()
  private let ledger: ClientLedger
  private let ann: ClientID
  private let start = Instant(nanoseconds: 0)

  init() throws {
    var limits = Limits()
    limits.clientRate = 4
    limits.clientStreams = 2
    limits.clientSubjects = 2
    ledger = ClientLedger(limits: limits, memory: memory)
    ann = .user(try #require(UserID("ann")))
  }

  private func admitted(of count: Int, from id: ClientID, atMillisecond time: Int) -> Int {
    (0..<count).count { _ in
      (try? ledger.admitRequest(from: id, at: start + .milliseconds(time))) != nil
    }
  }

  private func names(_ texts: String...) -> Set<Name> { Set(texts.compactMap(Name.init)) }

  @Test func aBurstIsOneSecondsWorthHoweverLongTheClientHasRested() {
    #expect(admitted(of: 10, from: ann, atMillisecond: 0) == 4)
    #expect(admitted(of: 10, from: ann, atMillisecond: 249) == 0)
    #expect(admitted(of: 10, from: ann, atMillisecond: 500) == 2)
    #expect(admitted(of: 10, from: .address(.unspecified), atMillisecond: 500) == 4)
    #expect(admitted(of: 10, from: ann, atMillisecond: 60_000) == 4)
    #expect(ledger.refusalCount(for: .rate) == 36)
  }

  @Test func aStreamCountsUntilItCloses() throws {
    let client = try ledger.admitRequest(from: ann, at: start)
    for _ in 0..<2 { try ledger.openStream(for: client) }
    for _ in 0..<3 { #expect(throws: ClientLimit.streams) { try ledger.openStream(for: client) } }
    client.closeStream()
    try ledger.openStream(for: client)
  }

  @Test func subjectsAreClaimedAllOrNoneAndOnlyOnce() throws {
    let client = try ledger.admitRequest(from: ann, at: start)
    try ledger.claim(names("a"), for: client)
    #expect(throws: ClientLimit.subjects) { try ledger.claim(names("b", "c"), for: client) }
    try ledger.claim(names("a", "c"), for: client)
    #expect(throws: ClientLimit.subjects) { try ledger.claim(names("b"), for: client) }
    for name in names("a") { ledger.release(name) }
    try ledger.claim(names("b"), for: client)
  }

  @Test func aClientIsForgottenOnlyWhenThatLetsItOffNothing() throws {
    try ledger.claim(names("a"), for: ledger.admitRequest(from: ann, at: start))
    #expect(admitted(of: 4, from: .address(.unspecified), atMillisecond: 0) == 4)
    _ = ledger.forgetIdleClients(among: 10, at: start + .milliseconds(999))
    #expect(ledger.clientCount == 2)
    _ = ledger.forgetIdleClients(among: 10, at: start + .seconds(1))
    #expect(ledger.clientCount == 1)
    for name in names("a") { ledger.release(name) }
    #expect(!ledger.forgetIdleClients(among: 10, at: start + .seconds(1)))
    #expect(memory.total == 0)
  }

  @Test func aFloodOfNewClientsDoesNotPileUp() throws {
    for second in 0..<1000 {
      let id = ClientID.user(try #require(UserID("user-\(second)")))
      _ = try ledger.admitRequest(from: id, at: start + .seconds(second))
    }
    #expect(ledger.clientCount == 1)
  }
}
