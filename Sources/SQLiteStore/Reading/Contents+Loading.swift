import Core
import Log
import Signals

extension Contents {
  /// It reads one chunk's end for each log, so the time does not grow with the number of values.
  init(of database: Database) throws(DatabaseError) {
    self.init()
    try loadClock(from: database)
    foldedTombstones = try FoldedTombstones(of: database)
    _ = try database.all("SELECT sequence, lives FROM store") { row throws(DatabaseError) in
      sequence = try row.serial()
      lastIncarnation = try row.serial()
    }
    logs = try database.all("SELECT * FROM logs ORDER BY life") { row throws(DatabaseError) in
      let state = try LogState(&row)
      return StoredLog(state: state, tail: try Self.tail(of: state, in: database))
    }
    tombstones = try database.all(
      "SELECT name, sequence, death FROM graves ORDER BY id", [], Tombstone.init)
    try loadDefaults(from: database)
    try loadKeys(from: database)
    try loadSignals(from: database)
    state = try StateTable(in: database).load()
  }

  private static func tail(of log: LogState, in database: Database) throws(DatabaseError) -> Mark {
    let last = try database.all(
      """
      SELECT end_offset, end_bytes, end_sequence, end_time FROM chunks
      WHERE life = ? AND end_offset > ? ORDER BY end_offset DESC LIMIT 1
      """, [.bits(log.incarnation), .int(log.head.offset)]
    ) { row throws(DatabaseError) in try Mark(&row) }
    return last.first ?? log.head
  }

  private mutating func loadDefaults(from database: Database) throws(DatabaseError) {
    _ = try database.all("SELECT * FROM defaults") { row throws(DatabaseError) in
      let pattern = try row.parsed(by: NamePattern.init)
      var settings = try SubjectSettings(&row)
      try settings.readLaterColumns(from: &row)
      defaults[pattern] = settings
    }
  }

  private mutating func loadClock(from database: Database) throws(DatabaseError) {
    clock = ClockHistory(
      try database.all("SELECT since, correction FROM clock ORDER BY rowid") {
        ClockHistory.Correction(since: $0.time(), microseconds: $0.int())
      })
    let times = try database.all("SELECT last_time FROM epochs ORDER BY id DESC LIMIT 1") {
      $0.time()
    }
    lastTime = times.first ?? .earliest
  }

  private mutating func loadKeys(from database: Database) throws(DatabaseError) {
    // Every stored sequence is of an earlier run, so the current epoch plays no part.
    let epochs = try EpochHistory(of: database, current: Epoch(bits: 0))
    keys = try database.all(
      "SELECT key, digest, life, end_offset, end_sequence, count, ended, time FROM keys ORDER BY id"
    ) { row throws(DatabaseError) in
      let key = IdempotencyKey(row.text(), digest: row.bits())
      let incarnation = try row.serial()
      let offset = try row.count()
      let sequence = try row.serial()
      let position = Position(
        epoch: epochs.epoch(of: sequence), incarnation: incarnation, offset: offset,
        sequence: sequence)
      return UsedKey(
        key, position: position, count: try row.count(), didEnd: row.flag(), time: row.time())
    }
  }

  private mutating func loadSignals(from database: Database) throws(DatabaseError) {
    _ = try database.all("SELECT * FROM notes ORDER BY life, sequence") {
      row throws(DatabaseError) in
      let incarnation = try row.serial()
      let sequence = try row.serial()
      let offset = try row.count()
      signals[incarnation, default: []].append(
        StoredSignal(try Signal(&row), offset: offset, sequence: sequence))
    }
  }
}

extension EpochHistory {
  init(of database: Database, current: Epoch) throws(DatabaseError) {
    func entries(_ query: String) throws(DatabaseError) -> [Entry] {
      try database.all(query) { row throws(DatabaseError) in
        Entry(
          Epoch(bits: row.bits()), lastSequence: try row.serial(), lastWatermark: try row.serial())
      }
    }
    let first = try entries("SELECT epoch, epoch_end, epoch_reserved FROM store")
    guard !first.isEmpty else { throw .damage(in: "its identity") }
    let later = try entries("SELECT epoch, last_sequence, last_sequence FROM epochs ORDER BY id")
    self.init(current: current, after: first + later)
  }
}

extension FoldedTombstones {
  init(of database: Database) throws(DatabaseError) {
    let rows = try database.all("SELECT pattern, sequence FROM forgotten") {
      row throws(DatabaseError) in (try row.parsed(by: NamePattern.init), try row.serial())
    }
    self.init(Dictionary(rows, uniquingKeysWith: max))
  }
}
