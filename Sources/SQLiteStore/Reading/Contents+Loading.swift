import Core
import Log

extension Contents {
  /// It reads one chunk's end for each log, so the time does not grow with the number of values.
  init(of database: Database, epoch: Epoch) throws(DatabaseError) {
    self.init()
    _ = try database.all("SELECT sequence, lives, admin_token FROM store") {
      row throws(DatabaseError) in
      (sequence, lives) = (try row.serial(), try row.serial())
      adminToken = row.optional { $0.text() }
    }
    logs = try database.all("SELECT * FROM logs ORDER BY life") { row throws(DatabaseError) in
      let state = try LogState(&row)
      return StoredLog(state: state, tail: try Self.tail(of: state, in: database))
    }
    graves = try database.all("SELECT name, sequence, death FROM graves ORDER BY id") {
      row throws(DatabaseError) in
      Grave(
        name: try row.parsed(by: Name.init), sequence: try row.serial(), death: try row.serial())
    }
    try loadDefinitions(from: database)
    try loadKeys(from: database, epoch: epoch)
    try loadRuns(from: database)
  }

  private static func tail(of log: LogState, in database: Database) throws(DatabaseError) -> Mark {
    let last = try database.all(
      """
      SELECT end_offset, end_bytes, end_sequence, end_time FROM chunks
      WHERE life = ? AND end_offset > ? ORDER BY end_offset DESC LIMIT 1
      """, [.bits(log.life), .int(log.head.offset)]
    ) { row throws(DatabaseError) in try Mark(&row) }
    return last.first ?? log.head
  }

  private mutating func loadDefinitions(from database: Database) throws(DatabaseError) {
    _ = try database.all("SELECT * FROM defaults") { row throws(DatabaseError) in
      let pattern = try row.parsed(by: NamePattern.init)
      defaults[pattern] = try SubjectSettings(&row)
    }
    _ = try database.all("SELECT * FROM pipelines") { row throws(DatabaseError) in
      let name = try row.parsed(by: Name.init)
      pipelines[name] = try row.json()
    }
  }

  private mutating func loadKeys(from database: Database, epoch: Epoch) throws(DatabaseError) {
    keys = try database.all(
      "SELECT key, digest, life, end_offset, end_sequence, count, ended, time FROM keys ORDER BY id"
    ) { row throws(DatabaseError) in
      let key = IdempotencyKey(row.text(), digest: row.bits())
      let position = Position(
        epoch: epoch, life: try row.serial(), offset: try row.count(), sequence: try row.serial())
      return UsedKey(
        key, position: position, count: try row.count(), didEnd: row.flag(), time: row.time())
    }
  }

  private mutating func loadRuns(from database: Database) throws(DatabaseError) {
    _ = try database.all("SELECT * FROM notes ORDER BY life, sequence") {
      row throws(DatabaseError) in
      let (life, sequence, offset) = (try row.serial(), try row.serial(), try row.count())
      notes[life, default: []].append(
        PlacedNote(try Note(&row), offset: offset, sequence: sequence))
    }
    _ = try database.all("SELECT * FROM checkpoints") { row throws(DatabaseError) in
      let life = try row.serial()
      var checkpoint = Checkpoint(
        pipeline: try row.parsed(by: Name.init), fingerprint: row.bits(), places: try row.json())
      checkpoint.snapshot = row.optional { $0.bytes() }
      checkpoints[life] = checkpoint
    }
    _ = try database.all("SELECT * FROM parts") { row throws(DatabaseError) in
      let (life, shelf, part) = (try row.serial(), try row.count(), try row.count())
      checkpoints[life]?.parts[shelf, default: [:]][part] = row.bytes()
    }
  }
}
