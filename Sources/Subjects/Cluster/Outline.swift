import Core
import Log

/// What a snapshot holds of a subject, besides its values.
struct Outline {
  let incarnation: UInt64
  private let name: Name
  private let creationSequence: UInt64
  private let settings: SubjectSettings
  private let isDefined, wasWritten: Bool
  private let lastUse: Timestamp
  private let lastShedAt: UInt64
  private let tail: Mark
  private let ending: Ending?
  private let endingSequence: UInt64
  private let signals: [StoredSignal]
  private let readingNodes: [UInt64]

  init(_ subject: Subject) {
    (incarnation, name, creationSequence, settings) = (
      subject.incarnation, subject.name, subject.creationSequence, subject.settings
    )
    (isDefined, wasWritten) = (subject.isDefined, subject.wasWritten)
    (lastUse, lastShedAt, tail) = (subject.lastUse, subject.lastShedAt, subject.log.tail)
    (ending, endingSequence) = (subject.ending?.value, subject.ending?.sequence ?? 0)
    (signals, readingNodes) = (subject.signals.entries, subject.readingNodes)
  }

  /// A log that stops short of the end had its last values shed while the snapshot was written.
  func subject(with log: RecordLog?) -> Subject {
    let subject = Subject(
      name: name, incarnation: incarnation, creationSequence: creationSequence, settings: settings,
      now: lastUse,
      log: log.flatMap { $0.end == tail.offset ? $0 : nil } ?? RecordLog(head: tail, tail: tail))
    (subject.isDefined, subject.wasWritten, subject.lastShedAt) = (
      isDefined, wasWritten, lastShedAt
    )
    (subject.ending, subject.readingNodes) = (ending.map { ($0, endingSequence) }, readingNodes)
    for note in signals { subject.signals.append(note) }
    return subject
  }
}

extension Outline: Packable {
  init(from unpacker: inout Unpacker) throws {
    (incarnation, name, creationSequence) = (
      try unpacker.take(), try unpacker.take(), try unpacker.take()
    )
    (settings, isDefined, wasWritten) = (
      try unpacker.take(), try unpacker.take(), try unpacker.take()
    )
    (lastUse, lastShedAt, tail) = (try unpacker.take(), try unpacker.take(), try unpacker.take())
    (ending, endingSequence) = (try unpacker.take(), try unpacker.take())
    (signals, readingNodes) = (try unpacker.take(), try unpacker.take())
  }

  func pack(into packer: inout Packer) {
    packer.put(
      incarnation, name, creationSequence, settings, isDefined, wasWritten, lastUse, lastShedAt,
      tail)
    packer.put(ending, endingSequence, signals, readingNodes)
  }
}
