import Core
import Log

/// The row of `epochs` that says how far this run of the server has come.
struct EpochRow {
  private static let longestLag = Interval.seconds(1)

  private let id: Int
  private let epoch: Epoch
  private var lastSequence: UInt64
  private var lastTime: Timestamp?
  private var storedTime: Timestamp?

  init(for epochs: EpochHistory, in database: Database) throws(DatabaseError) {
    id = try database.number("SELECT max(id) FROM epochs") + 1
    epoch = epochs.current
    lastSequence = epochs.lastInherited
  }

  /// Whether it has to be stored with a commit. One that has only keyed state, as a worker's
  /// acknowledgement does, would write twice as many pages just to note the time.
  func isDue(with commit: Commit) -> Bool {
    guard let storedTime else { return true }
    guard commit.changesDisk else { return false }
    return commit.sequenceCount > 0 || !commit.logs.isEmpty || !commit.edits.isEmpty
      || commit.time - storedTime > Self.longestLag
  }

  mutating func advance(by commit: Commit, firstSequence: UInt64) {
    lastTime = commit.time
    if commit.storesEvents { lastSequence = firstSequence + commit.sequenceCount - 1 }
  }

  mutating func store(in database: Database) throws(DatabaseError) {
    guard let lastTime else { return }
    try database.run(
      "INSERT INTO epochs VALUES (?, ?, ?3, ?4) ON CONFLICT DO UPDATE SET last_sequence = ?3, last_time = ?4",
      [.int(id), .bits(epoch.value), .bits(lastSequence), .time(lastTime)])
    storedTime = lastTime
  }
}
