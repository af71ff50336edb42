import Core
import Log

/// The one connection that writes. It has a thread to itself, and so may wait for the disk.
final class Writer {
  private static let largestProbe = 4 << 20
  private static let cure = "Restore a backup, or rebuild weir.db with sqlite3's .recover."

  private let database: Database
  private let chunks: ChunkReader
  private let space: Space
  let epochs: EpochHistory
  private var epochRow: EpochRow
  private let log: (_ message: String, _ isError: Bool) -> Void
  private var isFailing = false
  private var damagedLogs: Set<UInt64> = []

  init(
    in folder: Folder, options: SQLiteStore.Options,
    log: @escaping (_ message: String, _ isError: Bool) -> Void
  )
    throws(DatabaseError)
  {
    database = try Database(at: folder.path(of: .database), to: .write)
    try database.execute(
      """
      PRAGMA journal_mode = WAL; PRAGMA synchronous = \(options.sync.rawValue);
      PRAGMA secure_delete = OFF
      """)
    try Schema.migrate(database)
    epochs = try EpochHistory(of: database, current: Epoch.random())
    epochRow = try EpochRow(for: epochs, in: database)
    chunks = ChunkReader(of: database) { _ in }
    space = try Space(of: database, in: folder, limit: options.limit)
    self.log = log
  }

  /// `reserving` is stored with it: numbers that no later process may give out.
  func commit(_ commit: Commit, firstSequence: UInt64, reserving: Numbering.Reserve?)
    throws(StoreError) -> Commit.Outcome
  {
    do {
      var outcome = try write(commit, firstSequence: firstSequence, reserving: reserving)
      // The commit stands, whatever becomes of the rest.
      try? lookAfterSpace(commit, &outcome)
      if commit.probe > 0, !outcome.didWriteToDisk, !outcome.hasBacklog {
        outcome.didWriteToDisk = (try? probe(min(commit.probe, Self.largestProbe))) != nil
      }
      if isFailing, outcome.didWriteToDisk {
        isFailing = false
        log("storage works again", false)
      }
      return outcome
    } catch {
      if !isFailing, error.kind == .damage { log("the store is damaged. \(Self.cure)", true) }
      if !isFailing {
        log("storage fails, so publishing is refused for now: \(error.message)", true)
      }
      isFailing = true
      throw StoreError(error.message)
    }
  }

  /// Notes the time, from which the next start counts the downtime, and leaves one whole file.
  func finish() {
    try? epochRow.store(in: database)
    space.foldLogIn()
  }

  private func write(_ commit: Commit, firstSequence: UInt64, reserving: Numbering.Reserve?)
    throws(DatabaseError) -> Commit.Outcome
  {
    var outcome = Commit.Outcome(firstSequence: firstSequence)
    outcome.lookupResults = commit.searches.map { try? chunks.find($0) }
    let size = commit.durableSize
    if size > 0 { try space.requireRoom(for: size) }
    // A commit without values can still fill the write-ahead log with keyed state.
    let stateSize = commit.writes.lazy.flatMap(\.state).reduce(0) { $0 + $1.size }
    if stateSize > 0 { try space.requireRoomInLog(for: stateSize) }
    var row = epochRow
    row.advance(by: commit, firstSequence: firstSequence)
    var transaction = Transaction(in: database, sparing: damagedLogs)
    do {
      try database.transaction { () throws(DatabaseError) in
        if let reserving {
          try database.run(
            "UPDATE store SET sequence = ?, lives = ?",
            [.bits(reserving.sequence), .bits(reserving.lastIncarnation)])
        }
        try transaction.apply(commit, firstSequence: firstSequence)
        if row.isDue(with: commit) { try row.store(in: database) }
        if commit.includesUpkeep { try transaction.tidy(at: commit.time) }
      }
    } catch {
      guard error.kind == .damage, let incarnation = transaction.deleting else { throw error }
      damagedLogs.insert(incarnation)
      log("the store is damaged, so it keeps old values and ignores --max-disk. \(Self.cure)", true)
      return try write(commit, firstSequence: firstSequence, reserving: reserving)
    }
    epochRow = row
    if commit.changesDisk { space.didWrite(size, at: commit.time) }
    space.foldInLargeCommits(afterCommitOf: size + stateSize)
    outcome.didWriteToDisk = size > 0
    outcome.hasBacklog = transaction.leftChunksBehind
    return outcome
  }

  private func lookAfterSpace(_ commit: Commit, _ outcome: inout Commit.Outcome)
    throws(DatabaseError)
  {
    guard !outcome.hasBacklog, commit.includesUpkeep || space.isMeasureDue else { return }
    let size = try space.measure()
    // Shedding would not make it smaller, and so would never end.
    if damagedLogs.isEmpty { outcome.size = size }
    if space.hasJustStayedOverLimit(size, at: commit.time) {
      log("the store stays over --max-disk with what cannot be shed. Raise that limit.", true)
    }
    if commit.includesUpkeep { outcome.hasBacklog = try space.giveBack(at: commit.time) }
  }

  private func probe(_ size: Int) throws(DatabaseError) {
    try space.requireRoom(for: size)
    try database.run("INSERT INTO probe VALUES (zeroblob(?))", [.int(size)])
    try database.run("DELETE FROM probe")
  }
}
