import Core
import Log

/// Turns one commit into rows. It runs within a transaction of the database.
struct Transaction {
  let database: Database
  /// How many more chunks this transaction may delete. See `Transaction+Reclaiming`.
  var deletions = 2048
  var leftChunksBehind = false
  /// The logs whose chunks are left where they are, because deleting them runs into damage.
  let spared: Set<UInt64>
  /// The log whose chunks are being deleted just now.
  var deleting: UInt64?

  /// The chunk that is being filled, for each log that is written to.
  private var chunks: [UInt64: Chunk] = [:]

  init(in database: Database, sparing spared: Set<UInt64>) {
    self.database = database
    self.spared = spared
  }

  mutating func apply(_ commit: Commit, firstSequence: UInt64) throws(DatabaseError) {
    try apply(commit.edits)
    for log in commit.logs {
      try database.run(Self.storeLog, log.columns)
      try deleteChunks(of: log.incarnation, before: log.head.offset)
    }
    for (incarnation, backfill) in commit.backfills {
      let chunk = Chunk(after: backfill.start)
      for record in backfill.records {
        try makeRoom(in: chunk, of: incarnation, for: record.bytes.count)
        chunk.append(
          record.bytes.span, sequence: record.sequence, time: record.time,
          provenance: record.provenance)
      }
      chunks[incarnation] = chunk
    }
    var sequence = firstSequence
    for write in commit.writes {
      if write.isDurable { try apply(write, firstSequence: sequence) }
      sequence += write.sequenceCount
    }
    for (incarnation, chunk) in chunks { try insert(chunk, of: incarnation) }
  }

  private static let storeLog =
    "REPLACE INTO logs VALUES (?\(String(repeating: ", ?", count: LogState.columnCount - 1)))"

  private mutating func apply(_ edits: Edits) throws(DatabaseError) {
    for incarnation in edits.removedLogs { try removeLog(incarnation) }
    for tombstone in edits.tombstones {
      try database.run(
        "INSERT INTO graves VALUES (NULL, ?, ?, ?)",
        [.text(tombstone.name), .bits(tombstone.sequence), .bits(tombstone.deletionSequence)])
    }
    for (pattern, settings) in edits.defaults {
      try database.run("DELETE FROM defaults WHERE pattern = ?", [.text(pattern)])
      guard let settings else { continue }
      try database.run(
        "INSERT INTO defaults VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [.text(pattern)] + settings.columns + settings.laterColumns)
    }
    try StateTable(in: database).apply(edits.state)
    for correction in edits.clockCorrections {
      try database.run(
        "INSERT INTO clock VALUES (?, ?)", [.time(correction.since), .int(correction.microseconds)])
    }
  }

  private mutating func apply(_ write: Write, firstSequence: UInt64) throws(DatabaseError) {
    let incarnation = SQLValue.bits(write.incarnation)
    let last = firstSequence + write.sequenceCount - 1
    try StateTable(in: database).apply(write.state)
    if case .deleted = write.ending { return try deleteLog(write.incarnation, at: last) }
    let end = try appendValues(of: write, firstSequence: firstSequence)
    if !write.signals.isEmpty {
      try insertSignals(of: write, at: end.offset, from: firstSequence + UInt64(write.values.count))
    }
    if let ending = write.ending {
      try database.run(
        "UPDATE logs SET ending_sequence = ?, ending_error = ? WHERE life = ?",
        ending.columns(at: last) + [incarnation])
    }
    if let key = write.key {
      try database.run(
        "INSERT INTO keys VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
        [
          incarnation, .text(key.text), .bits(key.digest), .int(end.offset), .bits(end.sequence),
          .int(write.values.count), .flag(write.ending != nil), .time(write.time),
        ])
    }
  }

  private func insertSignals(of write: Write, at offset: Int, from sequence: UInt64)
    throws(DatabaseError)
  {
    let incarnation = SQLValue.bits(write.incarnation)
    for (index, signal) in write.signals.enumerated() {
      try database.run(
        "INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?)",
        [incarnation, .bits(sequence + UInt64(index)), .int(offset)] + signal.columns)
    }
    // As in memory, warnings make room first.
    try database.run(
      """
      DELETE FROM notes WHERE life = ?1 AND sequence IN (
        SELECT sequence FROM notes WHERE life = ?1
        ORDER BY kind = 'warning', sequence DESC LIMIT -1 OFFSET ?2)
      """, [incarnation, .int(StoredSignal.capacity)])
  }

  /// Returns where the log then ends.
  private mutating func appendValues(of write: Write, firstSequence: UInt64) throws(DatabaseError)
    -> Mark
  {
    let chunk = chunks[write.incarnation] ?? Chunk(after: write.tail)
    if chunk.isEmpty { chunks[write.incarnation] = chunk }
    let values = write.values
    let bytes = values.bytes
    for index in values.indices {
      let range = values.size(ofFirst: index)..<values.size(ofFirst: index + 1)
      try makeRoom(in: chunk, of: write.incarnation, for: range.count)
      chunk.append(
        bytes.span.extracting(range), sequence: firstSequence + UInt64(index), time: write.time,
        provenance: write.provenance(at: index))
    }
    return chunk.end
  }

  private func makeRoom(in chunk: Chunk, of incarnation: UInt64, for size: Int)
    throws(DatabaseError)
  {
    guard !chunk.hasRoom(for: size) else { return }
    try insert(chunk, of: incarnation)
    chunk.beginNext()
  }

  private func insert(_ chunk: Chunk, of incarnation: UInt64) throws(DatabaseError) {
    guard !chunk.isEmpty else { return }
    let checksum = Chunk.checksum(stamps: chunk.stamps, data: chunk.data)
    try database.run(
      "INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
      [.bits(incarnation)] + chunk.end.columns + [
        .blob(chunk.stamps), .bits(checksum), .blob(chunk.data),
      ])
  }

  /// It leaves the same tombstone as the table of subjects does. A private log leaves none.
  private mutating func deleteLog(_ incarnation: UInt64, at deletionSequence: UInt64)
    throws(DatabaseError)
  {
    try database.run(
      """
      INSERT INTO graves SELECT NULL, name, coalesce(ending_sequence, ?1), ?1 FROM logs
      WHERE life = ?2 AND name NOT LIKE '~%'
      """, [.bits(deletionSequence), .bits(incarnation)])
    chunks[incarnation] = nil
    try removeLog(incarnation)
  }
}
