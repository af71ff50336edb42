import Core
import Log

/// Watches what the database takes on disk, and gives back what it does not use.
final class Space {
  private static let largestLog = 4 << 20
  /// About what a commit adds to the write-ahead log besides its values.
  private static let commitOverhead = 16 << 10
  /// The steps in which one commit gives space back.
  private static let vacuumSteps = 16
  /// After this long with no writes, every spare byte is given back.
  private static let quiet = Interval.seconds(1)

  private let database: Database
  private let folder: Folder
  private let limit: Int
  /// The size at which SQLite folds its write-ahead log into the database.
  private let logSize: Int
  private var unmeasured = 0
  private var writtenSinceLook = 0
  /// What large commits have written since `foldInLargeCommits` last did anything.
  private var largeCommitBytes = 0
  /// Of those of late.
  private var largestWrite = 0
  /// What has been written since the disk was last seen to have room.
  private var unchecked = Space.largestLog
  private var excess: (since: Timestamp, isReported: Bool)?
  private var lastWrite: Timestamp?

  init(of database: Database, in folder: Folder, limit: Int) throws(DatabaseError) {
    self.database = database
    self.folder = folder
    self.limit = limit
    let room = min(limit, folder.disk?.size ?? .max)
    logSize = min(Self.largestLog, max(room / 16, 16 * Schema.pageSize))
    try database.execute(
      """
      PRAGMA wal_autocheckpoint = \(logSize / Schema.pageSize);
      PRAGMA journal_size_limit = \(logSize + logSize / 4)
      """)
  }

  /// Deleting needs room too, so values are refused before the disk is quite full.
  func requireRoom(for size: Int) throws(DatabaseError) {
    try requireRoomInLog(for: size)
    unchecked += size + Self.commitOverhead
    guard unchecked > logSize / 4 else { return }
    guard let free = folder.disk?.free, free < 2 * (logSize + size) else {
      unchecked = 0
      return
    }
    // Pages that are free within the database are room as well, but not for its write-ahead log.
    guard free >= logSize + size, try pages("freelist_count") >= logSize + size else {
      throw DatabaseError("the disk is full")
    }
  }

  /// While another program reads the database, as a backup does, the write-ahead log cannot be
  /// folded in, and grows with every commit. Shedding values would only make it grow more.
  func requireRoomInLog(for size: Int) throws(DatabaseError) {
    // Looking takes system calls, so it waits until a good part of the log has been written.
    writtenSinceLook += size + Self.commitOverhead
    guard writtenSinceLook > logSize / 8 else { return }
    if isLogOverdue, folder.size + size > limit {
      try? database.run("PRAGMA wal_checkpoint(TRUNCATE)")
      if isLogOverdue {
        throw DatabaseError(
          "a reader of the database, such as a backup, keeps its write-ahead log from shrinking, "
            + "and the folder has reached --max-disk")
      }
    }
    writtenSinceLook = 0
  }

  func didWrite(_ size: Int, at time: Timestamp) {
    unmeasured += size
    largestWrite = max(largestWrite, size)
    lastWrite = time
  }

  /// Folds the write-ahead log in once large commits have filled a quarter of it. Otherwise whichever
  /// small commit happens to fill the rest would have to copy all that they wrote.
  func foldInLargeCommits(afterCommitOf size: Int) {
    guard size >= logSize / 32 else { return }
    largeCommitBytes += size
    guard largeCommitBytes >= logSize / 4 else { return }
    largeCommitBytes = 0
    try? database.run("PRAGMA wal_checkpoint(PASSIVE)")
  }

  /// Measuring this often keeps the store from overshooting its limit by more than its margin.
  var isMeasureDue: Bool { unmeasured > limit / 32 }

  /// What is in use, and a margin for the write-ahead log and for what comes before the next measure.
  func measure() throws(DatabaseError) -> Int {
    // Shedding takes a few commits, and each of those may write as well.
    let margin = logSize + limit / 32 + min(5 * largestWrite, limit / 4)
    unmeasured = 0
    largestWrite -= largestWrite / 8
    return try pages("page_count") - pages("freelist_count") + margin
  }

  /// It is true once for each time that shedding does not help.
  func hasJustStayedOverLimit(_ size: Int, at now: Timestamp) -> Bool {
    excess = size > limit ? excess ?? (now, false) : nil
    guard let (since, isReported) = excess, !isReported, now >= since + Self.quiet * 3 else {
      return false
    }
    excess = (since, true)
    return true
  }

  /// While writes go on they use free pages again, so only a large share of those is given back.
  /// Returns whether there is more to give back.
  func giveBack(at now: Timestamp) throws(DatabaseError) -> Bool {
    let size = try pages("page_count")
    let free = try pages("freelist_count")
    let isQuiet = lastWrite.map { now >= $0 + Self.quiet } ?? true
    let isWasteful = free > max(size / 4, logSize) || size + logSize > limit
    if isLogOverdue { foldLogIn() }
    // Giving pages back writes to the log, which must not grow while it cannot shrink.
    if free > 0, isQuiet || isWasteful, !isLogOverdue {
      // A step goes through the write-ahead log, for which a full disk has just enough room.
      let step = logSize / 4 / Schema.pageSize
      for _ in 0..<Self.vacuumSteps { try database.run("PRAGMA incremental_vacuum(\(step))") }
      if try pages("freelist_count") > 0 { return true }
    }
    if isQuiet { foldLogIn() }
    return false
  }

  /// Only then does the file shrink, and hold everything by itself. It fails while a backup reads.
  func foldLogIn() {
    guard folder.size(of: .log) ?? 0 > 0 else { return }
    database.withoutWaiting { try? database.run("PRAGMA wal_checkpoint(TRUNCATE)") }
  }

  /// SQLite cuts the log back to this size whenever it has folded all of it in.
  private var isLogOverdue: Bool { folder.size(of: .log) ?? 0 > logSize + logSize / 4 }

  private func pages(_ pragma: String) throws(DatabaseError) -> Int {
    try database.number("PRAGMA \(pragma)") * Schema.pageSize
  }
}
