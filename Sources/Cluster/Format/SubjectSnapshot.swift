import Core
import Journal
import Log
import Subjects

/// What a snapshot of the cluster holds of a subject, besides its values.
struct SubjectSnapshot {
  let incarnation: UInt64
  let readingNodes: [UInt64]
  private let name: Name
  private let creationSequence: UInt64
  private let settings: SubjectSettings
  private let isDefined: Bool
  private let wasWritten: Bool
  private let lastUse: Timestamp
  private let lastShedAt: UInt64
  private let tail: Mark
  private let ending: Ending?
  private let endingSequence: UInt64
  private let signals: [StoredSignal]

  init(_ subject: Subject, readingNodes: [UInt64]) {
    incarnation = subject.incarnation
    self.readingNodes = readingNodes
    name = subject.name
    creationSequence = subject.creationSequence
    settings = subject.settings
    isDefined = subject.usage.isDefined
    wasWritten = subject.usage.wasWritten
    lastUse = subject.usage.lastUse
    lastShedAt = subject.storage.lastShedAt
    tail = subject.log.tail
    ending = subject.ending?.value
    endingSequence = subject.ending?.sequence ?? 0
    signals = subject.signals.entries
  }

  /// In journal format 1, a log that stops short of the end had its last values shed while the snapshot was written.
  func subject(with log: RecordLog?) -> Subject {
    let subject = Subject(
      name: name, incarnation: incarnation, creationSequence: creationSequence, settings: settings,
      lastUse: lastUse,
      log: log.flatMap { $0.end == tail.offset ? $0 : nil } ?? RecordLog(head: tail, tail: tail))
    subject.usage.isDefined = isDefined
    subject.usage.wasWritten = wasWritten
    subject.storage.lastShedAt = lastShedAt
    subject.storage.savedHead = subject.log.head.bytes
    subject.ending = ending.map { ($0, endingSequence) }
    for signal in signals { subject.signals.append(signal) }
    return subject
  }
}

extension SubjectSnapshot: Packable {
  init(from unpacker: inout Unpacker) throws {
    incarnation = try unpacker.take()
    name = try unpacker.take()
    creationSequence = try unpacker.take()
    settings = try unpacker.take()
    isDefined = try unpacker.take()
    wasWritten = try unpacker.take()
    lastUse = try unpacker.take()
    lastShedAt = try unpacker.take()
    tail = try unpacker.take()
    ending = try unpacker.take()
    endingSequence = try unpacker.take()
    signals = try unpacker.take()
    readingNodes = try unpacker.take()
  }

  func pack(into packer: inout Packer) {
    packer.put(incarnation, name, creationSequence, settings, isDefined, wasWritten, lastUse)
    packer.put(lastShedAt, tail, ending, endingSequence, signals, readingNodes)
  }
}
