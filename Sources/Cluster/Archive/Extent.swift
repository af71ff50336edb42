import Core
import Log

/// Some consecutive records of one subject, and the blocks in which the archive has them.
///
/// At level 0 the blocks hold the records. At a higher level they hold a *page*: a list of extents of
/// the level below.
struct Extent: Hashable, Sendable {
  /// The offset of its first record.
  let start: Int
  /// The place after its last record.
  let end: Mark
  let level: Int
  /// There are several only if one could not take it all.
  let blocks: Range<UInt64>
  /// The CRC-32 of the blocks' bytes.
  let checksum: UInt32

  /// Whether its last record may reach a threshold. If that does not, none does.
  func mayReach(_ threshold: Threshold) -> Bool {
    let before = Mark(offset: end.offset - 1, bytes: end.bytes - 1, sequence: 0, time: .earliest)
    return threshold.isReached(by: before.stamp(sequence: end.sequence, time: end.time))
  }
}

/// Blocks that no subject needs any more.
enum Garbage: Sendable {
  /// What a compaction wrote that did not finish.
  case blocks(Range<UInt64>)
  /// The extent and those below it, as far as they end within these offsets.
  case extent(Extent, endingAfter: Int, upTo: Int)
}
