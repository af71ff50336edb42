import Core
import Journal
import Log

/// What all nodes of a test's cluster share.
final class Ledger {
  var entries: [(bytes: [UInt8], time: Timestamp)] = []
  var snapshot: (after: Int, bytes: [UInt8])?
  /// Sent, and neither stored nor lost yet.
  var inTransit: [[UInt8]] = []
}

/// One node's way to a ledger. Nothing moves unless the test moves it.
final class FakeJournal: Journal {
  private let ledger: Ledger
  private var follower: (any JournalFollower)?
  private var read = 0
  private var saving: (after: Int, bytes: [UInt8], next: () -> [UInt8]?, done: () -> Void)?

  init(to ledger: Ledger) { self.ledger = ledger }

  func start(telling follower: any JournalFollower) { self.follower = follower }

  func open() throws {
    read = ledger.snapshot?.after ?? 0
    try follower?.journalDidOpen(epoch: Epoch(bits: 7), snapshot: ledger.snapshot?.bytes)
    // So small that a checkpoint needs several entries.
    follower?.journalIsWithinReach(entryLimit: 160)
  }

  func append(_ entry: [UInt8], then completion: @escaping (StoreError?) -> Void) {
    ledger.inTransit.append(entry)
    completion(nil)
  }

  func save(
    snapshotAfter entry: UInt64, keeping: UInt64, nextPiece: @escaping () -> [UInt8]?,
    then done: @escaping () -> Void
  ) {
    saving = (Int(entry), [], nextPiece, done)
  }

  func ask(_ question: [UInt8], receive: @escaping ([UInt8]?) -> Bool) { _ = receive(nil) }

  func deliver(atMost count: Int) throws {
    for entry in ledger.entries[read...].prefix(count) {
      read += 1
      try follower?.journalHas(entry.bytes, numbered: UInt64(read), at: entry.time)
    }
  }

  func saveOnePiece() {
    guard let (after, bytes, next, done) = saving else { return }
    if let piece = next() {
      saving = (after, bytes + piece, next, done)
      return
    }
    if after > ledger.snapshot?.after ?? 0 { ledger.snapshot = (after, bytes) }
    saving = nil
    done()
  }
}
