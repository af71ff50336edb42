import Core
import Journal
import Log

/// What all nodes of a test's cluster share.
final class Ledger {
  var entries: [(bytes: [UInt8], time: Timestamp)] = []
  var snapshot: (after: Int, bytes: [UInt8])?
  /// Sent, and neither stored nor lost yet.
  var inTransit: [[UInt8]] = []
  var blocks: [UInt64: [UInt8]] = [:]
  /// As NATS does while it elects a leader.
  var refusesReads = false
  var lastBlock: UInt64 = 0
  /// The limit that the blocks report.
  var blockRoom: Int?

  var blockBytes: Int { blocks.values.reduce(0) { $0 + $1.count } }
}

/// One node's way to a ledger. Nothing moves unless the test moves it.
final class FakeJournal: Journal, BlockStore {
  private static let fault = StoreError("a fault of the test's")

  /// So small that an extent needs several blocks.
  let blockLimit = 700
  private let ledger: Ledger
  private var follower: (any JournalFollower)?
  private var read = 0
  /// Calls that wait for their next step, which is told whether it fails.
  private var calls: [(_ fails: Bool) -> Void] = []

  init(to ledger: Ledger) { self.ledger = ledger }

  var blocks: any BlockStore { self }
  var mark: JournalMark { JournalMark(number: UInt64(read), digest: 0) }

  // MARK: For the test

  func open() throws {
    read = ledger.snapshot?.after ?? 0
    try follower?.journalDidOpen(epoch: Epoch(bits: 7), snapshot: ledger.snapshot?.bytes)
    // So small that a checkpoint needs several entries.
    follower?.journalIsWithinReach(entryLimit: 300)
  }

  func deliver(atMost count: Int) throws {
    for entry in ledger.entries[read...].prefix(count) {
      read += 1
      try follower?.journalHas(entry.bytes, numbered: UInt64(read), at: entry.time)
    }
  }

  /// Takes one step of each call that is waiting.
  func answerCalls(failing fails: () -> Bool = { false }) {
    let waiting = calls
    calls = []
    for call in waiting { call(fails()) }
  }

  // MARK: Journal

  func start(telling follower: any JournalFollower) { self.follower = follower }

  func append(_ entry: [UInt8], then completion: @escaping (StoreError?) -> Void) {
    ledger.inTransit.append(entry)
    completion(nil)
  }

  func findEnd(then completion: @escaping (Result<UInt64, StoreError>) -> Void) {
    answer(completion) { [ledger] in UInt64(ledger.entries.count) }
  }

  func save(
    _ snapshot: [UInt8], at mark: JournalMark, keeping: UInt64,
    then completion: @escaping (StoreError?) -> Void
  ) {
    calls.append { [ledger] fails in
      guard !fails, mark.number > ledger.snapshot?.after ?? 0 else { return completion(Self.fault) }
      ledger.snapshot = (Int(mark.number), snapshot)
      completion(nil)
    }
  }

  func measure(then completion: @escaping (Result<JournalUsage, StoreError>) -> Void) {
    answer(completion) { [ledger] in
      JournalUsage(blocks: .init(size: ledger.blockBytes, limit: ledger.blockRoom))
    }
  }

  func probe(forRoom size: Int, then completion: @escaping (Bool) -> Void) {
    calls.append { completion(!$0) }
  }

  func ask(_ question: [UInt8], receive: @escaping ([UInt8]?) -> Bool) { _ = receive(nil) }

  // MARK: BlockStore

  func append(
    _ next: @escaping (UInt64) -> [UInt8]?, then completion: @escaping (StoreError?) -> Void
  ) {
    let first = ledger.lastBlock + 1
    calls.append { [self] fails in
      guard !fails, ledger.lastBlock + 1 == first else { return completion(Self.fault) }
      for _ in 0..<4 {
        guard let block = next(ledger.lastBlock + 1) else { return completion(nil) }
        ledger.lastBlock += 1
        ledger.blocks[ledger.lastBlock] = block
      }
      append(next, then: completion)
    }
  }

  func read(_ number: UInt64, then completion: @escaping (Result<[UInt8]?, StoreError>) -> Void) {
    guard !ledger.refusesReads else {
      return calls.append { _ in completion(.failure(Self.fault)) }
    }
    answer(completion) { [ledger] in ledger.blocks[number] }
  }

  func remove(_ numbers: [Range<UInt64>], then completion: @escaping (StoreError?) -> Void) {
    calls.append { [ledger] fails in
      for number in numbers.prefix(fails ? numbers.count / 2 : .max).joined() {
        ledger.blocks[number] = nil
      }
      completion(fails ? Self.fault : nil)
    }
  }

  func turnToAnotherCopy() {}

  private func answer<Value>(
    _ completion: @escaping (Result<Value, StoreError>) -> Void, with value: @escaping () -> Value
  ) {
    calls.append { fails in completion(fails ? .failure(Self.fault) : .success(value())) }
  }
}
