import Core

/// Format 1 has a checksum that some pairs of flipped bits get past.
extension Chunk {
  private static let idsAtOnce = 1024

  static func format1Checksum(stamps: [UInt8], data: [UInt8]) -> UInt64 {
    var checksum = Checksum(of: stamps[...])
    checksum.add(words: data)
    return checksum.value
  }

  /// A chunk that is damaged already keeps its checksum, and so goes on failing.
  static func replaceFormat1Checksums(in database: Database) throws(DatabaseError) {
    var last = Int.min
    while true {
      let ids = try database.all(
        "SELECT id FROM chunks WHERE id > ? ORDER BY id LIMIT ?", [.int(last), .int(idsAtOnce)]
      ) { $0.int() }
      guard let end = ids.last else { return }
      for id in ids { try replaceChecksum(ofChunk: id, in: database) }
      last = end
    }
  }

  private static func replaceChecksum(ofChunk id: Int, in database: Database) throws(DatabaseError)
  {
    let rows: [(stamps: [UInt8], checksum: UInt64, data: [UInt8])]
    do {
      rows = try database.all("SELECT stamps, checksum, data FROM chunks WHERE id = ?", [.int(id)])
      {
        ($0.bytes(), $0.bits(), $0.bytes())
      }
    } catch {
      if error.kind == .damage { return }
      throw error
    }
    for row in rows where row.checksum == format1Checksum(stamps: row.stamps, data: row.data) {
      try database.run(
        "UPDATE chunks SET checksum = ? WHERE id = ?",
        [.bits(checksum(stamps: row.stamps, data: row.data)), .int(id)])
    }
  }
}
