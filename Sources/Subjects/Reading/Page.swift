package import Core
package import Log

/// Consecutive records of one subject. It is never empty.
///
/// Readers on one loop that stand at the same place get the same object, so whatever is made from a
/// page can be made once and found again by its identity.
package final class Page: Sendable {
  /// A page for a subscriber holds this much, or one value. It bounds what a stalled socket holds.
  package static let size = 32 << 10
  /// What each record is taken to add on the wire.
  package static let framing = 64

  package let subject: Name
  /// The place before the first record.
  package let start: Position
  package let records: Records

  let history: StoreHistory

  init(subject: Name, start: Position, records: Records, history: StoreHistory) {
    self.history = history
    self.subject = subject
    self.start = start
    self.records = records
  }

  /// `nil` if the excerpt has no records.
  convenience init?(
    _ excerpt: Excerpt, of subject: Name, incarnation: UInt64, in history: StoreHistory
  ) {
    guard !excerpt.records.isEmpty else { return nil }
    let start = history.position(
      in: incarnation, at: excerpt.start.offset, after: excerpt.start.sequence)
    self.init(
      subject: subject, start: start, records: Records(excerpt.records), history: history)
  }

  package func position(after record: Record) -> Position {
    position(at: record.offset + 1, after: record.sequence)
  }

  package func position(before record: Record) -> Position {
    position(beforeRecordAt: record.offset - start.offset)
  }

  package func position(beforeRecordAt index: Int) -> Position {
    index == 0 ? start : position(at: start.offset + index, after: sequence(at: index - 1))
  }

  package func sequence(at index: Int) -> UInt64 { records.entries[index].sequence }

  /// When a record was published, by the system's clock at the time. For a value that was derived from others,
  /// it is when the latest of the values that went into it was.
  package func date(of record: Record) -> Timestamp {
    date(ofRecordAt: record.offset - start.offset)
  }

  package func date(ofRecordAt index: Int) -> Timestamp {
    let entry = records.entries[index]
    return entry.provenance.time ?? history.clock.date(of: entry.time)
  }

  /// Whether the ids of all its records begin alike, as they do unless a restart lies between them.
  package var isOfOneEpoch: Bool {
    history.epochs.epoch(of: sequence(at: 0))
      == history.epochs.epoch(of: sequence(at: records.count - 1))
  }

  /// About what it takes on the wire.
  package var weight: Int { records.bytes.count + records.count * Self.framing }

  var offsets: Range<Int> { start.offset..<start.offset + records.count }

  package func part(holding record: Record) -> Page { part(at: record.offset..<record.offset + 1) }

  /// The part of this page at these offsets, of which it must hold the first.
  func part(at wanted: Range<Int>) -> Page {
    let first = wanted.lowerBound - start.offset
    return Page(
      subject: subject, start: position(beforeRecordAt: first),
      records: records.part(at: first..<first + min(wanted.count, records.count - first)),
      history: history)
  }

  private func position(at offset: Int, after sequence: UInt64) -> Position {
    history.position(in: start.incarnation, at: offset, after: sequence)
  }
}
