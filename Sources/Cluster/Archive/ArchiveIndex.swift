import Core
import Log

/// Where the archive has one subject's records.
///
/// It is the top of a tree that only ever grows at its end. Whenever its last extents are `fanOut` of
/// one level, a page takes their place. So it stays short however much the subject retains.
struct ArchiveIndex: Sendable {
  static let fanOut = 16

  /// The records before this offset are shed, though an extent may still have some.
  private(set) var start = 0
  /// Oldest first.
  private(set) var extents: [Extent] = []

  /// The offset after the last record.
  var end: Int { extents.last?.end.offset ?? 0 }

  /// The last extents, if they are due to become a page.
  var fullPage: [Extent]? {
    let last = extents.suffix(Self.fanOut)
    return last.count == Self.fanOut && last.first?.level == last.last?.level ? Array(last) : nil
  }

  /// Adds an extent, in place of those that it covers.
  mutating func append(_ extent: Extent) {
    while let last = extents.last, last.start >= extent.start { extents.removeLast() }
    extents.append(extent)
  }

  /// Whether shedding the records before an offset is likely to free a block.
  func isWorthShedding(before offset: Int) -> Bool {
    guard let first = extents.first, offset > start else { return false }
    if first.end.offset <= offset { return true }
    var recordsPerBlock = first.end.offset - first.start
    for _ in 0..<first.level { recordsPerBlock /= Self.fanOut }
    return first.level > 0 && offset - start >= recordsPerBlock
  }

  mutating func shed(before offset: Int) -> [Garbage] {
    guard offset > start else { return [] }
    let garbage = extents.filter { $0.end.offset <= offset || ($0.level > 0 && $0.start < offset) }
      .map { Garbage.extent($0, endingAfter: start, upTo: offset) }
    extents.removeAll { $0.end.offset <= offset }
    start = offset
    return garbage
  }
}

/// What a compaction has changed in the archive.
struct ArchiveUpdate: Sendable {
  struct SubjectUpdate: Sendable {
    let name: Name
    let incarnation: UInt64
    /// The place before the first record that is still retained.
    let head: Mark
    let added: [Extent]
  }

  /// The blocks that it has written for these subjects.
  var blocks: Range<UInt64> = 0..<0
  var subjects: [SubjectUpdate] = []
}
