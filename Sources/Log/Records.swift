package import Core

/// Consecutive records of one log, with their values end to end in one buffer. It is not empty.
package struct Records: RandomAccessCollection, Sendable {
  /// All of a record but its value. It holds no reference, so that many are copied at once.
  package struct Entry: Sendable {
    package let sequence: UInt64
    package let time: Timestamp
    /// The size of the values before it, from anywhere at or before the first of these.
    let bytesBefore: Int
    package let provenance: Provenance
  }

  package let bytes: [UInt8]
  package let entries: [Entry]
  private let firstOffset: Int

  init(bytes: [UInt8], entries: [Entry], firstOffset: Int) {
    self.bytes = bytes
    self.entries = entries
    self.firstOffset = firstOffset
  }

  package init(_ records: some Collection<Record>) {
    var bytes = [UInt8]()
    var entries = [Entry]()
    for record in records {
      entries.append(
        Entry(
          sequence: record.sequence, time: record.time, bytesBefore: bytes.count,
          provenance: record.provenance)
      )
      if bytes.isEmpty { bytes = record.bytes } else { bytes += record.bytes }
    }
    self.init(bytes: bytes, entries: entries, firstOffset: records.first?.offset ?? 0)
  }

  package var startIndex: Int { 0 }
  package var endIndex: Int { entries.count }
  package var count: Int { entries.count }

  package subscript(index: Int) -> Record {
    let entry = entries[index]
    return Record(
      bytes: value(at: index),
      offset: firstOffset + index, sequence: entry.sequence, time: entry.time,
      provenance: entry.provenance)
  }

  /// Copies the value, unless it is the only one.
  package func value(at index: Int) -> [UInt8] {
    count == 1 ? bytes : copy(range(ofValueAt: index))
  }

  /// Where a value lies in `bytes`.
  @inline(__always)
  package func range(ofValueAt index: Int) -> Range<Int> {
    let base = entries[0].bytesBefore
    let end = index + 1 < count ? entries[index + 1].bytesBefore - base : bytes.count
    return entries[index].bytesBefore - base..<end
  }

  /// The others must follow these in the log.
  package static func + (first: Self, others: Self) -> Self {
    let shift = first.entries[0].bytesBefore + first.bytes.count - others.entries[0].bytesBefore
    let entries = others.entries.map {
      Entry(
        sequence: $0.sequence, time: $0.time, bytesBefore: $0.bytesBefore + shift,
        provenance: $0.provenance)
    }
    return Self(
      bytes: first.bytes + others.bytes, entries: first.entries + entries,
      firstOffset: first.firstOffset)
  }

  /// The indices must not be empty.
  package func part(at indices: Range<Int>) -> Self {
    guard indices != self.indices else { return self }
    let values =
      range(ofValueAt: indices.lowerBound)
      .lowerBound..<range(ofValueAt: indices.upperBound - 1).upperBound
    return Self(
      bytes: copy(values), entries: Array(entries[indices]),
      firstOffset: firstOffset + indices.lowerBound)
  }

  private func copy(_ range: Range<Int>) -> [UInt8] {
    bytes.span.extracting(range).withUnsafeBufferPointer { Array($0) }
  }
}
