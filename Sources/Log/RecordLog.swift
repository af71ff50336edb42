package import Core

/// The retained records of one subject, at the offsets `start..<end`.
///
/// Records are *shed* when they are gone for good, and *evicted* when only the store has them. The
/// evicted ones come first, and cost no memory at all: the log knows the marks around them, and what
/// it cannot tell from those it has to ask the store.
package final class RecordLog {
  private struct Entry {
    let bytes: [UInt8]
    let sequence: UInt64
    let time: Timestamp
    let bytesBefore: Int
    let hops: UInt8
  }

  /// What a value in memory costs besides its bytes: its entry, and its array's header.
  package static let overhead = 96

  /// The place before the first retained record.
  package private(set) var head: Mark
  /// The place between the evicted records and those in memory.
  private var seam: Mark
  package private(set) var tail: Mark
  private var entries = Deque<Entry>()
  /// While records are evicted, the first one's sequence and time are these or later.
  private var oldestEvicted: (sequence: UInt64, time: Timestamp)

  /// A log whose records, if it has any, are all evicted. None is older than `oldestTime`.
  package init(head: Mark = Mark(), tail: Mark = Mark(), oldestTime: Timestamp = .earliest) {
    (self.head, seam, self.tail) = (head, tail, tail)
    oldestEvicted = (head.sequence + 1, oldestTime)
  }

  package var start: Int { head.offset }
  package var residentStart: Int { seam.offset }
  package var end: Int { tail.offset }
  package var count: Int { end - start }

  /// An estimate of the memory that shedding or evicting everything would free.
  package var memory: Int { memory(from: residentStart) }

  /// The first record's stamp, or a lower bound on it.
  package var oldest: Stamp? { count > 0 ? stamp(atLeast: start) : nil }

  /// The record must be in memory.
  package subscript(offset: Int) -> Record {
    let entry = entries[offset - residentStart]
    return Record(
      bytes: entry.bytes, offset: offset, sequence: entry.sequence, time: entry.time,
      hops: entry.hops)
  }

  /// The place before an offset. Among shed or evicted records, `head` is the nearest that is known.
  package func mark(atOrBefore offset: Int) -> Mark {
    if offset >= end { return tail }
    if offset <= residentStart { return offset == residentStart ? seam : head }
    return stamp(at: offset - 1).mark(afterBytes: entries[offset - 1 - residentStart].bytes.count)
  }

  /// The stamp of a retained record. It is exact in memory, and otherwise a lower bound.
  package func stamp(atLeast offset: Int) -> Stamp {
    guard offset < residentStart else { return stamp(at: offset) }
    let (sequence, time) = offset == residentStart - 1 ? (seam.sequence, seam.time) : oldestEvicted
    return Stamp(offset: offset, bytesBefore: head.bytes, sequence: sequence, time: time)
  }

  /// The first retained offset that reaches a threshold, or `end`. `nil` if only the store can tell.
  package func offset(reaching threshold: Threshold) -> Int? {
    if start < residentStart {
      if threshold.isReached(by: stamp(atLeast: start)) { return start }
      let last = Stamp(
        offset: residentStart - 1, bytesBefore: seam.bytes - 1, sequence: seam.sequence,
        time: seam.time)
      if threshold.isReached(by: last) { return nil }
    }
    return firstResidentOffset { threshold.isReached(by: stamp(at: $0)) }
  }

  /// The first offset from which the values take no more than this much memory.
  package func offset(keepingMemory limit: Int) -> Int {
    firstResidentOffset { memory(from: $0) <= limit }
  }

  /// Appends a committed write. So that a huge batch costs no memory, its first `shed` values are
  /// shed at once and its first `evicted` are evicted, each with all before them.
  package func append(_ write: Write, firstSequence: UInt64, shed: Int = 0, evicted: Int = 0) {
    if evicted > 0 || shed > 0 { evict(before: end) }
    for index in 0..<write.values.count {
      let stamp = tail.stamp(sequence: firstSequence + UInt64(index), time: write.time)
      tail = stamp.mark(afterBytes: write.values.size(at: index))
      if index < max(shed, evicted) {
        if start == stamp.offset { oldestEvicted = (stamp.sequence, stamp.time) }
        if index < shed { head = tail }
        seam = tail
        continue
      }
      entries.append(
        Entry(
          bytes: write.values.array(at: index), sequence: stamp.sequence, time: stamp.time,
          bytesBefore: stamp.bytesBefore,
          hops: write.hops(at: index)))
    }
  }

  /// Does nothing for an offset among the evicted records, which needs a landing.
  package func shed(before offset: Int) {
    guard offset >= residentStart else { return }
    evict(before: offset)
    head = seam
  }

  /// Sheds up to the place that the store has found.
  package func shed(before landing: Landing) {
    guard landing.mark.offset >= start else { return }
    guard landing.mark.offset < residentStart else { return shed(before: landing.mark.offset) }
    head = landing.mark
    oldestEvicted = landing.record.map { ($0.sequence, $0.time) } ?? (head.sequence + 1, head.time)
  }

  package func evict(before offset: Int) {
    while residentStart < offset, let entry = entries.popFirst() {
      if start == residentStart { oldestEvicted = (entry.sequence, entry.time) }
      seam = seam.stamp(sequence: entry.sequence, time: entry.time)
        .mark(afterBytes: entry.bytes.count)
    }
  }

  private func stamp(at offset: Int) -> Stamp {
    let entry = entries[offset - residentStart]
    return Stamp(
      offset: offset, bytesBefore: entry.bytesBefore, sequence: entry.sequence, time: entry.time)
  }

  private func memory(from offset: Int) -> Int {
    tail.bytes - mark(atOrBefore: offset).bytes + (end - offset) * Self.overhead
  }

  /// Finds where a test turns true for good. It is usually near the start, so the search gallops.
  private func firstResidentOffset(where test: (Int) -> Bool) -> Int {
    var (low, step) = (residentStart, 1)
    while low + step <= end, !test(low + step - 1) { (low, step) = (low + step, 2 * step) }
    var high = min(end, low + step - 1)
    while low < high {
      let middle = (low + high) / 2
      if test(middle) { high = middle } else { low = middle + 1 }
    }
    return low
  }
}
