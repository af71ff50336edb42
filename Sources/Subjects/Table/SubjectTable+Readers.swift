import Core
import Log

extension SubjectTable {
  /// What lies at an offset.
  enum Slice {
    case resident(Page)
    /// Only the store has the records at these offsets.
    case evicted(Range<Int>)
    case shed(start: Int)
  }

  /// The subject that a subscriber names, created if this is its first use.
  func subjectToRead(_ name: Name, from inbox: Inbox) throws(Refusal) -> Subject {
    if let subject = subjects[name] { return subject }
    guard !name.isPrivate else { throw .notFound }
    let subject = try create(name, with: defaultSettings(for: name))
    if subject.isBorn { submitInitial(of: subject, from: inbox) }
    return subject
  }

  /// Every subject that matches, once each. Those named outright are created, all or none.
  func subjectsToRead(_ patterns: [NamePattern], from inbox: Inbox) throws(Refusal) -> [Subject] {
    let names = Set(patterns.compactMap(\.name))
    try requireRoom(forSubjects: names.count { subjects[$0] == nil })
    var found: [Subject] = []
    for name in names.sorted() { found.append(try subjectToRead(name, from: inbox)) }
    let wildcards = patterns.filter { $0.name == nil }
    guard !wildcards.isEmpty else { return found }
    return found
      + subjects.values.filter { subject in
        wildcards.contains { $0.matches(subject.name) } && !names.contains(subject.name)
      }
      .sorted { $0.incarnation < $1.incarnation }
  }

  /// Counts a reader in. From now on a `block` subject keeps what lies at and after its offset.
  func attachReader(to subject: Subject, at offset: Int, from inbox: Inbox) -> SubjectView {
    let view = subject.views.first { $0.inbox === inbox } ?? SubjectView(of: subject, for: inbox)
    if subject.views.isEmpty, !subject.isDefined { save(subject, urgently: false) }
    if view.readerCount == 0 {
      subject.views.append(view)
      if subject.views.count == 1 { tellOfReaders(of: subject) }
    }
    view.readerCount += 1
    view.floor = min(view.floor, offset)
    return view
  }

  func detachReader(from view: SubjectView) {
    view.readerCount -= 1
    guard view.readerCount == 0 else { return }
    let subject = view.subject
    subject.views.removeAll { $0 === view }
    if cluster == nil || !subject.isBorn { subject.lastUse = now }
    if subject.views.isEmpty { tellOfReaders(of: subject) }
    if subject.views.isEmpty, !subject.isDefined { save(subject, urgently: false) }
    if subject.isDeleted, subject.views.isEmpty {
      checks.remove(subject)
      shed(subject, before: subject.log.end)
    }
    readersDidAdvance(in: subject)
  }

  func readersDidAdvance(in subject: Subject) {
    applyRetention(to: subject)
    reconsiderParked(of: subject)
  }

  /// Records from the start of `offsets`: at least one, and no more than fit `bytes` when framed.
  func slice(of subject: Subject, offsets: Range<Int>, bytes: Int) -> Slice {
    let (log, first) = (subject.log, offsets.lowerBound)
    guard first >= log.start else { return .shed(start: log.start) }
    guard first >= log.residentStart else { return .evicted(first..<log.residentStart) }
    let records = log.records(at: offsets, within: bytes, overhead: Page.framing)
    return .resident(
      Page(
        subject: subject.name, start: subject.position(at: first, in: history), records: records,
        history: history))
  }
}
