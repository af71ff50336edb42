import Core
import Log

/// A place in any number of subjects at once.
///
/// They are read in the order of their sequences, so one sequence nearly says it all.
package struct MergedPosition: Hashable, Sendable {
  /// What a reader is owed from before it began.
  struct Backlog: Hashable {
    /// The store's sequence when the reader began.
    let began: UInt64
    let origin: Origin
  }

  /// A subject whose gap or ending was told ahead of its turn.
  struct Lead: Hashable {
    let life: UInt64
    /// Where that subject goes on. One more than its count of values means after its ending.
    let offset: Int
  }

  let epoch: Epoch
  /// Everything up to this sequence has been told.
  var passed: UInt64
  /// Set while the reader is still in its backlog.
  var backlog: Backlog?
  var leads: [Lead] = []

  func write(to text: inout [UInt8]) {
    epoch.write(tag: "m", to: &text)
    text.append(idField: passed)
    guard backlog != nil || !leads.isEmpty else { return }
    text.append(idField: backlog?.began ?? 0)
    for field in (backlog?.origin ?? .byKind).fields { text.append(idField: field) }
    for lead in leads {
      text.append(idField: lead.life)
      text.append(idField: UInt64(lead.offset))
    }
  }

  /// Where a reader that comes back goes on in one subject, or `nil` if it has seen the ending.
  func placement(in subject: Subject, conflating: Bool) -> Cursor.Placement? {
    var survey = Survey(of: subject)
    let placement = placement(by: &survey, conflating: conflating)
    guard survey.question != nil else { return placement }
    return .pending(Locator(self, conflating: conflating, survey: survey), from: subject.log.start)
  }

  func placement(by survey: inout Survey, conflating: Bool) -> Cursor.Placement? {
    let (subject, log) = (survey.subject, survey.subject.log)
    if let ending = subject.ending, ending.sequence <= passed { return nil }
    let lead = leads.first { $0.life == subject.life }
    if let lead, lead.offset > log.end { return nil }

    let next = survey.offset(after: passed)
    let offset: Int? =
      if let lead {
        max(lead.offset, next ?? 0)
      } else if let backlog {
        offset(by: &survey, within: backlog, next: next)
      } else {
        next
      }
    if conflating { return .at(max(offset ?? 0, log.end - min(1, log.count))) }
    return offset.map(Cursor.Placement.at) ?? .afterUnknownGap(log.start)
  }

  private func offset(by survey: inout Survey, within backlog: Backlog, next: Int?) -> Int? {
    let (subject, start) = (survey.subject, survey.subject.log.start)
    var owed = backlog.origin.offset(by: &survey, asOf: backlog.began)
    // What was shed before the reader began was never owed to it.
    if subject.lastShedAt <= backlog.began, backlog.origin != .start {
      owed = max(owed ?? 0, start)
    }
    if let next, next >= start { return max(next, owed ?? 0) }
    if let owed, owed >= start { return owed }
    return backlog.origin == .start || subject.born >= backlog.began ? next : nil
  }
}

extension MergedPosition {
  /// The place of a reader that begins now, by a rule.
  init(beginningAt origin: Origin, in table: SubjectTable) {
    self.init(epoch: table.epoch, passed: 0)
    if table.sequence > 0 { backlog = Backlog(began: table.sequence, origin: origin) }
  }

  /// Where a reader that is beginning now, at this position, starts in one subject.
  func placement(in subject: Subject, beginningAt origin: Origin) -> Cursor.Placement? {
    var survey = Survey(of: subject)
    let offset = origin.offset(by: &survey)
    return survey.question == nil ? .at(offset) : placement(in: subject, conflating: false)
  }

  init?(_ text: String) {
    guard let (epoch, fields) = Epoch.read(text, tag: "m"), let passed = fields.first else {
      return nil
    }
    self.init(epoch: epoch, passed: passed)
    if fields.count == 1 { return }
    guard fields.count >= 4, fields.count.isMultiple(of: 2),
      let origin = Origin(tag: fields[2], value: fields[3])
    else { return nil }
    if fields[1] > passed { backlog = Backlog(began: fields[1], origin: origin) }
    leads = stride(from: 4, to: fields.count, by: 2).map {
      Lead(life: fields[$0], offset: Int(fields[$0 + 1]))
    }
  }
}
