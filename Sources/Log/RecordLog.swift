package import Core

/// The retained records of one subject, at the offsets `start..<end`.
///
/// Records are *shed* when they are gone for good, and *evicted* when only their bytes leave memory.
package final class RecordLog {
  private struct Entry {
    var bytes: [UInt8]
    let sequence: UInt64
    let time: Timestamp
    /// The size of all values before this one, so that any range is measured by one subtraction.
    let bytesBefore: Int
    let hops: UInt8
  }

  /// What a value in memory costs besides its bytes: its entry, and its array's header.
  package static let overhead = 96

  private var entries = Deque<Entry>()
  private var totalBytes = 0

  package private(set) var start = 0
  /// Values before this offset are shed or evicted.
  package private(set) var residentStart = 0
  /// The sequence and the time of the newest record that was shed.
  package private(set) var lastShed = (sequence: UInt64(0), time: Timestamp(microseconds: .min))

  package init() {}

  package var end: Int { start + entries.count }
  package var count: Int { entries.count }

  /// An estimate of the memory that shedding or evicting everything would free.
  package var memory: Int { memory(from: residentStart) }

  /// The size of the values from a retained offset to the end.
  package func bytes(from offset: Int) -> Int {
    offset < end ? totalBytes - entries[offset - start].bytesBefore : 0
  }

  package subscript(offset: Int) -> Record {
    let entry = entries[offset - start]
    return Record(
      bytes: entry.bytes, offset: offset, sequence: entry.sequence, time: entry.time,
      hops: entry.hops)
  }

  /// The sequence of the record before an offset, or of the last one shed if that is gone too.
  package func sequence(before offset: Int) -> UInt64 {
    offset > start ? entries[offset - start - 1].sequence : lastShed.sequence
  }

  /// The first offset with a later sequence, unless that record may have been shed.
  package func offset(after sequence: UInt64) -> Int? {
    lastShed.sequence > sequence ? nil : firstOffset { entries[$0 - start].sequence > sequence }
  }

  /// The first retained offset whose time is this or later.
  package func offset(since time: Timestamp) -> Int {
    firstOffset { entries[$0 - start].time >= time }
  }

  /// The first offset from which the values are within these limits. The newest always is.
  package func offset(keeping retention: Retention) -> Int {
    let byCount = max(start, end - min(count, retention.values))
    guard bytes(from: byCount) > retention.bytes else { return byCount }
    return min(end - 1, firstOffset { bytes(from: $0) <= retention.bytes })
  }

  /// The first offset from which the values take no more than this much memory.
  package func offset(keepingMemory limit: Int) -> Int {
    max(residentStart, firstOffset { memory(from: $0) <= limit })
  }

  /// Appends a committed write. Its first `skipped` values are shed at once, with all before them.
  package func append(_ write: Write, firstSequence: UInt64, skipped: Int = 0) {
    if skipped > 0 {
      shed(before: end)
      start += skipped
      residentStart = start
      lastShed = (firstSequence + UInt64(skipped) - 1, write.time)
    }
    let values = write.values
    for index in skipped..<values.count {
      // A lone value's buffer is kept as it is, unless most of it is spare room.
      let isTight = values.count == 1 && values.bytes.capacity <= values.bytes.count + 64
      let bytes = isTight ? values.bytes : values[index].withUnsafeBufferPointer { Array($0) }
      entries.append(
        Entry(
          bytes: bytes, sequence: firstSequence + UInt64(index), time: write.time,
          bytesBefore: totalBytes, hops: write.hops))
      totalBytes += bytes.count
    }
  }

  package func shed(before offset: Int) {
    while start < offset, let entry = entries.popFirst() {
      start += 1
      lastShed = (entry.sequence, entry.time)
    }
    residentStart = max(residentStart, start)
  }

  package func evict(before offset: Int) {
    while residentStart < offset {
      entries[residentStart - start].bytes = []
      residentStart += 1
    }
  }

  private func memory(from offset: Int) -> Int {
    bytes(from: offset) + (end - offset) * Self.overhead
  }

  /// Finds where a test turns true for good. It is usually near the start, so the search gallops.
  private func firstOffset(where test: (Int) -> Bool) -> Int {
    var (low, step) = (start, 1)
    while low + step <= end, !test(low + step - 1) { (low, step) = (low + step, 2 * step) }
    var high = min(end, low + step - 1)
    while low < high {
      let middle = (low + high) / 2
      if test(middle) { high = middle } else { low = middle + 1 }
    }
    return low
  }
}
