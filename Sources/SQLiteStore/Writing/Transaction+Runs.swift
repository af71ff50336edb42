import Core
import Log

/// What only the log of an `always` run has.
extension Transaction {
  func insertSignals(of write: Write, at offset: Int, from sequence: UInt64) throws(DatabaseError) {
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

  func store(_ checkpoint: Checkpoint, of incarnation: SQLValue) throws(DatabaseError) {
    try database.run(
      "REPLACE INTO checkpoints VALUES (?, ?, ?, ?, ?)",
      [
        incarnation, .text(checkpoint.pipeline), .bits(checkpoint.fingerprint),
        .utf8(checkpoint.places),
        checkpoint.snapshot.map(SQLValue.blob) ?? .null,
      ])
    if !checkpoint.isPartial { try database.run("DELETE FROM parts WHERE life = ?", [incarnation]) }
    for shelf in checkpoint.droppedShelves {
      try database.run(
        "DELETE FROM parts WHERE life = ? AND shelf = ?", [incarnation, .int(shelf)])
    }
    for (shelf, parts) in checkpoint.parts {
      for (part, bytes) in parts {
        let key = [incarnation, .int(shelf), .int(part)]
        if let bytes {
          try database.run(
            "INSERT INTO parts VALUES (?, ?, ?, ?4) ON CONFLICT DO UPDATE SET snapshot = ?4",
            key + [.blob(bytes)])
        } else {
          try database.run("DELETE FROM parts WHERE life = ? AND shelf = ? AND part = ?", key)
        }
      }
    }
  }
}
