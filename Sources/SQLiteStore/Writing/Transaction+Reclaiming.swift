import Core
import Log

/// Deletes what is no longer kept. Deleting gigabytes at once would hold up every publish, so a
/// transaction does a share, and notes the rest in the table `reclaim`.
extension Transaction {
  /// Each log gets this many deletions even when the transaction's share is used.
  private static let leastDeletions = 16

  mutating func removeLog(_ incarnation: UInt64) throws(DatabaseError) {
    for table in ["logs", "notes"] {
      try database.run("DELETE FROM \(table) WHERE life = ?", [.bits(incarnation)])
    }
    try deleteChunks(of: incarnation, before: .max)
  }

  /// Returns whether none is left.
  @discardableResult
  mutating func deleteChunks(of incarnation: UInt64, before offset: Int) throws(DatabaseError)
    -> Bool
  {
    guard offset > 0, !spared.contains(incarnation) else { return true }
    deleting = incarnation
    let limit = max(deletions, Self.leastDeletions)
    try database.run(
      """
      DELETE FROM chunks WHERE id IN (
        SELECT id FROM chunks WHERE life = ? AND end_offset <= ? ORDER BY end_offset LIMIT ?)
      """, [.bits(incarnation), .int(offset), .int(limit)])
    deleting = nil
    deletions -= database.changes
    guard database.changes == limit else { return true }
    try database.run("REPLACE INTO reclaim VALUES (?, ?)", [.bits(incarnation), .int(offset)])
    leftChunksBehind = true
    return false
  }

  mutating func tidy(at now: Timestamp) throws(DatabaseError) {
    let owed = try database.all("SELECT * FROM reclaim") { ($0.bits(), $0.int()) }
    for (incarnation, offset) in owed {
      guard deletions > 0, try deleteChunks(of: incarnation, before: offset) else {
        leftChunksBehind = true
        break
      }
      try database.run("DELETE FROM reclaim WHERE life = ?", [.bits(incarnation)])
    }
    // Keys come in the order of their times, so this stops at the first that still counts.
    try database.run(
      """
      DELETE FROM keys WHERE id < coalesce(
        (SELECT id FROM keys WHERE time > ? ORDER BY id LIMIT 1), (SELECT max(id) + 1 FROM keys))
      """, [.time(now - IdempotencyKey.lifetime)])
    try foldOldTombstones()
  }

  private func foldOldTombstones() throws(DatabaseError) {
    let last = try database.number("SELECT max(id) FROM graves") - Tombstone.capacity
    let old = try database.all(
      "SELECT name, sequence, death FROM graves WHERE id <= ? ORDER BY id", [.int(last)],
      Tombstone.init
    )
    guard !old.isEmpty else { return }
    var forgotten = try FoldedTombstones(of: database)
    for tombstone in old { forgotten.add(tombstone) }
    try database.run("DELETE FROM graves WHERE id <= ?", [.int(last)])
    try database.run("DELETE FROM forgotten")
    for (pattern, sequence) in forgotten.patterns {
      try database.run("INSERT INTO forgotten VALUES (?, ?)", [.text(pattern), .bits(sequence)])
    }
  }
}
