import Core
import Log

/// Reads and searches the records of logs. A damaged chunk is reported, and then counts as gone, so
/// that a subscriber is told of a gap and goes on.
final class ChunkReader {
  private typealias Loaded = (incarnation: UInt64, index: ChunkIndex, data: [UInt8])

  private let database: Database
  private let format: Int
  private let report: (String) -> Void
  private var reported: Set<Int> = []
  /// A page is smaller than a chunk, so the next read usually begins in the last one.
  private var last: Loaded?

  init(of database: Database, format: Int = Schema.version, report: @escaping (String) -> Void) {
    self.database = database
    self.report = report
    self.format = format
  }

  func read(incarnation: UInt64, offsets: Range<Int>, bytes: Int, overhead: Int)
    throws(DatabaseError)
    -> Excerpt
  {
    var excerpt = Excerpt?.none
    var next = offsets.lowerBound
    var size = 0
    /// Returns whether more is wanted.
    func take(from chunk: Loaded) -> Bool {
      guard chunk.index.offsets.contains(next) else {
        excerpt =
          excerpt ?? Excerpt(missingUpTo: min(chunk.index.offsets.lowerBound, offsets.upperBound))
        return false
      }
      excerpt = excerpt ?? Excerpt(start: chunk.index.mark(before: next), records: [])
      while next < min(chunk.index.offsets.upperBound, offsets.upperBound) {
        let record = chunk.index.record(at: next, in: chunk.data)
        size += record.bytes.count + overhead
        guard size <= bytes || next == offsets.lowerBound else { return false }
        excerpt?.records.append(record)
        next += 1
      }
      return next < offsets.upperBound && size + overhead < bytes
    }
    var wantsMore = true
    if let last, last.incarnation == incarnation, last.index.offsets.contains(next) {
      wantsMore = take(from: last)
    }
    if wantsMore {
      try forEachChunk(of: incarnation, from: next) { id throws(DatabaseError) in
        guard let chunk = try load(id) else { return true }
        last = chunk
        return take(from: chunk)
      }
    }
    return excerpt ?? Excerpt(missingUpTo: offsets.upperBound)
  }

  /// The result is usually in the first chunk, so that is tried before the rest are bisected.
  func find(_ search: Search) throws(DatabaseError) -> LookupResult? {
    var open = search.offsets
    var probe = search.offsets.lowerBound
    var result = LookupResult?.none
    while !open.isEmpty {
      let index = try index(from: probe, in: search.incarnation)
      if let index, case let offsets = index.offsets.clamped(to: open), !offsets.isEmpty {
        if let found = offsets.first(where: { search.threshold.isReached(by: index.stamp(at: $0)) })
        {
          result = LookupResult(mark: index.mark(before: found), record: index.stamp(at: found))
          if found > offsets.lowerBound { break }
          open = open.lowerBound..<min(probe, found)
        } else {
          if result?.record == nil {
            result = LookupResult(mark: index.mark(before: offsets.upperBound), record: nil)
          }
          open = offsets.upperBound..<open.upperBound
        }
      } else {
        open = open.lowerBound..<probe
      }
      probe = open.lowerBound + open.count / 2
    }
    return result
  }

  /// Reads every chunk, and so reports each that is damaged.
  func verifyAll() throws(DatabaseError) {
    for id in try database.all("SELECT id FROM chunks", [], { $0.int() }) { _ = try load(id) }
  }

  /// It reads only SQLite's index, and so gets past a page of the table that is damaged.
  private func forEachChunk(
    of incarnation: UInt64, from offset: Int, _ visit: (_ id: Int) throws(DatabaseError) -> Bool
  ) throws(DatabaseError) {
    try database.forEach(
      "SELECT id FROM chunks WHERE life = ? AND end_offset > ? ORDER BY end_offset",
      [.bits(incarnation), .int(offset)]
    ) { row throws(DatabaseError) in try visit(row.int()) }
  }

  /// The first chunk that is not wholly before an offset.
  private func index(from offset: Int, in incarnation: UInt64) throws(DatabaseError) -> ChunkIndex?
  {
    var found: ChunkIndex?
    try forEachChunk(of: incarnation, from: offset) { id throws(DatabaseError) in
      found = try select("end_offset, end_bytes, end_sequence, end_time, stamps", of: id) {
        row throws(DatabaseError) in
        let end = try Mark(&row)
        return ChunkIndex(row.bytes(), end: end)
      }
      return found == nil
    }
    return found
  }

  private func load(_ id: Int) throws(DatabaseError) -> Loaded? {
    try select("*", of: id) { row throws(DatabaseError) in
      _ = row.int()
      let incarnation = row.bits()
      let end = try Mark(&row)
      let stamps = row.bytes()
      let stored = row.bits()
      let data = row.bytes()
      let expected =
        format == 1
        ? Chunk.format1Checksum(stamps: stamps, data: data)
        : Chunk.checksum(stamps: stamps, data: data)
      guard stored == expected,
        let index = ChunkIndex(stamps, end: end), index.dataSize == data.count
      else { return nil }
      return (incarnation, index, data)
    }
  }

  private func select<Value>(
    _ columns: String, of id: Int, _ read: (inout Row) throws(DatabaseError) -> Value?
  ) throws(DatabaseError) -> Value? {
    do {
      let rows = try database.all("SELECT \(columns) FROM chunks WHERE id = ?", [.int(id)], read)
      if let value = rows.first ?? nil { return value }
    } catch {
      guard error.kind == .damage else { throw error }
    }
    if reported.insert(id).inserted { report("chunk \(id) cannot be read or fails its checksum") }
    return nil
  }
}
