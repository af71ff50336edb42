package import Core

/// The retained records of one subject, at the offsets `start..<end`.
///
/// Records are *shed* when they are gone for good, and *evicted* when only the store has them. The
/// evicted ones come first, and cost no memory at all: the log knows the marks around them, and what
/// it cannot tell from those it has to ask the store.
package final class RecordLog {
  private typealias Entry = Records.Entry

  /// What a value in memory costs besides its bytes: its entry, and spare room.
  package static let overhead = 96

  /// The place before the first retained record.
  package private(set) var head: Mark
  /// The place between the evicted records and those in memory.
  private var seam: Mark
  package private(set) var tail: Mark
  private var entries = Deque<Entry>()
  private var values: ByteQueue
  /// While records are evicted, the first one's sequence and time are these or later.
  private var oldestEvicted: (sequence: UInt64, time: Timestamp)

  /// A log whose records, if it has any, are all evicted. None is older than `oldestTime`.
  package init(head: Mark = Mark(), tail: Mark = Mark(), oldestTime: Timestamp = .earliest) {
    self.head = head
    seam = tail
    self.tail = tail
    oldestEvicted = (head.sequence + 1, oldestTime)
    values = ByteQueue(at: tail.bytes)
  }

  package var start: Int { head.offset }
  package var residentStart: Int { seam.offset }
  package var end: Int { tail.offset }
  package var count: Int { end - start }

  /// An estimate of the memory that shedding or evicting everything would free.
  package var memory: Int { tail.bytes - seam.bytes + entries.count * Self.overhead }

  /// The first record's stamp, or a lower bound on it.
  package var oldest: Stamp? { count > 0 ? stamp(atLeast: start) : nil }

  /// Records from the start of `offsets`, which must be in memory: at least one, and no more than fit
  /// `limit` when each takes `overhead` besides its value.
  package func records(at offsets: Range<Int>, within limit: Int = .max, overhead: Int = 0)
    -> Records
  {
    let first = offsets.lowerBound
    let base = bytes(before: offsets.lowerBound)
    let most = min(offsets.upperBound, end)
    var last = first + 1
    while last < most, bytes(before: last + 1) - base + (last + 1 - first) * overhead <= limit {
      last += 1
    }
    return Records(
      bytes: values.bytes(in: base..<bytes(before: last)),
      entries: (first - residentStart..<last - residentStart).map { entries[$0] },
      firstOffset: first)
  }

  /// The place before an offset. Among shed or evicted records, `head` is the nearest that is known.
  package func mark(atOrBefore offset: Int) -> Mark {
    if offset >= end { return tail }
    if offset <= residentStart { return offset == residentStart ? seam : head }
    let last = entries[offset - 1 - residentStart]
    return Mark(
      offset: offset, bytes: bytes(before: offset), sequence: last.sequence, time: last.time)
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
    let skipped = max(shed, evicted)
    if skipped > 0 { evict(before: end) }
    let bytesBefore = tail.bytes
    for index in 0..<write.values.count {
      let stamp = tail.stamp(sequence: firstSequence + UInt64(index), time: write.time)
      tail = stamp.mark(afterBytes: write.values.size(at: index))
      if index < skipped {
        if start == stamp.offset { oldestEvicted = (stamp.sequence, stamp.time) }
        if index < shed { head = tail }
        seam = tail
        continue
      }
      entries.append(
        Entry(
          sequence: stamp.sequence, time: stamp.time,
          bytesBefore: stamp.bytesBefore,
          provenance: write.provenance(at: index)))
    }
    if skipped > 0 { values.discard(before: seam.bytes) }
    guard skipped < write.values.count else { return }
    values.append(
      write.values.bytes, from: max(0, seam.bytes - bytesBefore),
      isOneValue: write.values.count == 1)
  }

  /// Does nothing for an offset among the evicted records, which only the store can look up.
  package func shed(before offset: Int) {
    guard offset >= residentStart else { return }
    evict(before: offset)
    head = seam
  }

  /// Sheds up to the place that the store has found.
  package func shed(before found: LookupResult) {
    guard found.mark.offset >= start else { return }
    guard found.mark.offset < residentStart else { return shed(before: found.mark.offset) }
    head = found.mark
    oldestEvicted = found.record.map { ($0.sequence, $0.time) } ?? (head.sequence + 1, head.time)
  }

  package func evict(before offset: Int) {
    let count = min(offset, end) - residentStart
    guard count > 0 else { return }
    if start == residentStart { oldestEvicted = (entries[0].sequence, entries[0].time) }
    seam = mark(atOrBefore: offset)
    entries.removeFirst(count)
    values.discard(before: seam.bytes)
  }

  /// Takes evicted records back into memory, if they are retained and lie just before those that are
  /// there. It copies those, so they should be few.
  package func readmit(_ excerpt: Excerpt) {
    guard excerpt.start.offset >= start, !excerpt.records.isEmpty,
      excerpt.start.offset + excerpt.records.count == residentStart
    else { return }
    let resident = residentStart < end ? Array(records(at: residentStart..<end)) : []
    seam = excerpt.start
    entries = Deque()
    values = ByteQueue(at: seam.bytes)
    tail = seam
    for record in excerpt.records + resident { append(record) }
  }

  /// Appends a record that has been read back from a store.
  package func append(_ record: Record) {
    entries.append(
      Entry(
        sequence: record.sequence, time: record.time, bytesBefore: tail.bytes,
        provenance: record.provenance))
    values.append(record.bytes, from: 0, isOneValue: true)
    tail = tail.stamp(sequence: record.sequence, time: record.time).mark(
      afterBytes: record.bytes.count)
  }

  /// The offset must be in memory, or the end.
  private func bytes(before offset: Int) -> Int {
    offset < end ? entries[offset - residentStart].bytesBefore : tail.bytes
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
    var low = residentStart
    var step = 1
    while low + step <= end, !test(low + step - 1) {
      low = low + step
      step = 2 * step
    }
    var high = min(end, low + step - 1)
    while low < high {
      let middle = (low + high) / 2
      if test(middle) { high = middle } else { low = middle + 1 }
    }
    return low
  }
}
