import Core
import Log

/// Where a merged position lies in one subject. These look at `progress`, and at no group.
extension MergedPosition {
  /// The place of a reader that begins by a rule: now, or as if it had done so at a past sequence.
  init(beginningAt origin: Origin, asOf sequence: UInt64 = .max, in table: SubjectTable) {
    self.init(
      epoch: table.sequencer.history.epochs.current,
      progress: Progress(beginningAt: origin, asOf: min(sequence, table.sequencer.sequence)))
    note(lastStored: table.sequencer.storedSequence)
  }

  /// Where a reader that is beginning now, at this position, starts.
  func placement(in subject: Subject, beginningAt origin: Origin) -> Cursor.Placement? {
    var lookup = OffsetLookup(of: subject)
    let offset = origin.offset(by: &lookup)
    return lookup.question == nil ? .at(offset) : placement(in: subject, conflating: false)
  }

  /// Where a reader that comes back goes on, or `nil` if it has seen the ending.
  func placement(in subject: Subject, conflating: Bool) -> Cursor.Placement? {
    var lookup = OffsetLookup(of: subject)
    let placement = placement(by: &lookup, conflating: conflating)
    guard lookup.question != nil else { return placement }
    return .pending(Locator(self, conflating: conflating, lookup: lookup), from: subject.log.start)
  }

  func placement(by lookup: inout OffsetLookup, conflating: Bool) -> Cursor.Placement? {
    let subject = lookup.subject
    let log = lookup.subject.log
    if let ending = subject.ending, ending.sequence <= progress.passed { return nil }
    let early = earlyPlaces.first { $0.incarnation == subject.incarnation }
    if let early, early.offset > log.end { return nil }
    let next = lookup.offset(after: progress.passed)
    let offset: Int? =
      if let early {
        max(early.offset, next ?? 0)
      } else if let backlog = progress.backlog {
        offset(by: &lookup, within: backlog, next: next)
      } else {
        next
      }
    if conflating { return .at(max(offset ?? 0, log.end - min(1, log.count))) }
    return offset.map(Cursor.Placement.at) ?? .afterUnknownGap(log.start)
  }

  private func offset(by lookup: inout OffsetLookup, within backlog: Backlog, next: Int?) -> Int? {
    let subject = lookup.subject
    let start = lookup.subject.log.start
    var owed = backlog.origin.offset(by: &lookup, asOf: backlog.began)
    // What was shed before the reader began was never owed to it.
    if subject.storage.lastShedAt <= backlog.began, backlog.origin != .start {
      owed = max(owed ?? 0, start)
    }
    if let next, next >= start { return max(next, owed ?? 0) }
    if let owed, owed >= start { return owed }
    return backlog.origin == .start || subject.creationSequence >= backlog.began ? next : nil
  }
}
