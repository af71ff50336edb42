import Core
import Log
import Subjects

/// Applies the journal's commands to the table of subjects, as every node does.
///
/// A subject that only this node's readers have asked for is *provisional*. It counts here as one
/// that does not exist, until a command establishes it.
struct ReplicatedSubjects {
  let table: SubjectTable
  let presence: ReaderPresence
  let floors: ReplicatedFloors
  let holds: ReplicatedHolds
  let archive: ReplicatedArchive
  let currentCompaction: CurrentCompaction
  let changes: ReaderChanges
  let proposals: ProposalQueue

  /// Commits a change with its companions.
  func apply(_ change: Change, within room: RoomBound?) throws(Refusal) -> Receipt {
    try table.catalog.requireSignature(of: change)
    if let subject = table.catalog.established(change.subject) {
      guard room?.admits(change.values, to: subject) != false else { throw .full }
    } else {
      guard change.extras.ending != .deleted else { throw .notFound }
      try AdmissionRules.requireFit(
        of: change, in: table.catalog.defaultSettings(for: change.subject))
    }
    for companion in change.durableWrite?.companions ?? [] { apply(companion) }
    return try commit(change, to: establish(change.subject))
  }

  /// Returns whether the subject or the defaults were there before.
  func apply(_ definition: DefinitionChange.SubjectDefinition) -> Bool {
    guard let name = definition.pattern.name, let settings = definition.settings else {
      return table.setDefaults(definition.settings, for: definition.pattern)
    }
    let existed = table.catalog.established(name) != nil
    let subject = establish(name)
    define(subject, as: settings)
    publishInitial(of: subject)
    return existed
  }

  func define(_ subject: Subject, as settings: SubjectSettings) {
    currentCompaction.willChange(subject)
    if settings != subject.settings { table.retention.noteOverdue(in: subject) }
    table.define(subject, as: settings)
    if subject.hasReaders { changes.noteMove(in: subject.name, isUrgent: true) }
  }

  func createPrivate(_ settings: SubjectSettings, replacing old: Name?) -> Name {
    let name = table.createPrivate(
      settings, replacing: old, incarnation: table.sequencer.nextIncarnation())
    if let old { holds.pass(from: old, to: name) }
    return name
  }

  /// For a log that no lease has any more. Each node deletes it by itself.
  func retire(_ name: Name) {
    guard let log = table.catalog[name] else { return }
    currentCompaction.willChange(log)
    forget(log)
  }

  /// The subject, if it is still the one that a node meant.
  func subject(_ name: Name, incarnation: UInt64) -> Subject? {
    table.catalog.established(name).flatMap { $0.incarnation == incarnation ? $0 : nil }
  }

  func delete(_ name: Name) {
    guard let subject = table.catalog.established(name) else { return }
    _ = try? commit(Change(to: name, ending: .deleted), to: subject)
  }

  func setReading(_ isReading: Bool, _ name: Name, incarnation: UInt64, on node: UInt64) {
    let existing = table.catalog.established(name)
    guard incarnation == Subject.provisional || incarnation == existing?.incarnation,
      !name.isPrivate, isReading || existing != nil
    else { return }
    let subject = establish(name)
    if existing == nil { publishInitial(of: subject) }
    presence.set(node, isReading: isReading, subject)
    // This node proposed that it reads, but its reader may have been of an earlier incarnation and
    // have left since. Nothing has withdrawn the proposal then, so this does.
    if isReading, node == proposals.node, !subject.hasReaders {
      proposals.announceReaders(of: subject)
    }
  }

  func expire(_ name: Name, linger: Interval) {
    guard let subject = table.catalog.established(name),
      subject.expiry(lingering: linger) <= table.sequencer.lastCommitTime,
      holds.shared.holds[name] == nil
    else { return }
    currentCompaction.willChange(subject)
    forget(subject)
    // A reader may have come here that the others have yet to hear of.
    if subject.hasReaders {
      guard subject.usage.wasWritten || subject.log.end > 0 else {
        subject.incarnation = Subject.provisional
        return proposals.announceReaders(of: subject)
      }
      subject.ending = subject.ending ?? (.deleted, subject.log.tail.sequence)
      table.notifier.notifyReaders(of: subject)
    }
    table.lifecycle.remove(subject)
  }

  /// The run has warned of each subject that it knew to be complete, so a refusal is not reported.
  private func apply(_ companion: DurableWrite.Companion) {
    var change = companion.change
    change.isDivisible = true
    let isNew = table.catalog.established(change.subject) == nil
    if isNew, change.extras.ending == .deleted { return }
    let subject = establish(change.subject)
    if isNew, let settings = companion.settingsIfNew { define(subject, as: settings) }
    _ = try? commit(change, to: subject)
  }

  private func commit(_ change: Change, to subject: Subject) throws(Refusal) -> Receipt {
    currentCompaction.willChange(subject)
    let receipt = try table.commit(change, to: subject)
    if subject.isDeleted { forget(subject) }
    return receipt
  }

  private func forget(_ subject: Subject) {
    presence.subjectWasDeleted(subject)
    floors.subjectDidEnd(subject)
    archive.removeIndex(of: subject.incarnation)
  }

  /// The subject as all nodes have it, created if this is its first use.
  private func establish(_ name: Name) -> Subject {
    if let subject = table.catalog.established(name) { return subject }
    let settings = table.catalog.defaultSettings(for: name)
    let incarnation = table.sequencer.nextIncarnation()
    let subject =
      table.catalog[name] ?? table.lifecycle.create(name, with: settings, incarnation: incarnation)
    subject.incarnation = incarnation
    table.lifecycle.setSettings(of: subject, to: settings)
    subject.usage.lastUse = table.sequencer.lastCommitTime
    table.notifier.notifyReaders(of: subject)
    holds.subjectDidBegin(subject)
    if subject.hasReaders { changes.noteMove(in: name, isUrgent: true) }
    return subject
  }

  private func publishInitial(of subject: Subject) {
    // Which values are still retained depends on a node's clock, and how many there were does not.
    guard subject.log.end == 0, let initial = Change(initialValueOf: subject.name, subject.settings)
    else { return }
    _ = try? commit(initial, to: subject)
  }
}
