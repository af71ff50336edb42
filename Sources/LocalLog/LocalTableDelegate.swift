import Core
import Log
import Subjects

/// Turns what the table reports into work for the store.
final class LocalTableDelegate: SubjectTableDelegate {
  /// Having shed this much, a subject tells the store at once, so that the space is used again.
  private static let shedBytesPerSave = 256 << 10

  private let work: PendingStoreWork
  private let window: GroupCommitWindow
  private let notifier: Notifier
  private let sequencer: Sequencer

  init(work: PendingStoreWork, window: GroupCommitWindow, notifier: Notifier, sequencer: Sequencer)
  {
    self.work = work
    self.window = window
    self.notifier = notifier
    self.sequencer = sequencer
  }

  var archivesDurableRecords: Bool { work.isPersistent }

  func nextIncarnation(isPrivate: Bool) -> UInt64 { sequencer.nextIncarnation() }

  func retentionTime(of subject: Subject) -> Timestamp { sequencer.now }

  func readersDidChange(of subject: Subject) {
    if !subject.hasReaders { subject.usage.lastUse = sequencer.now }
    // When it was last read decides when it expires after a restart.
    if !subject.usage.isDefined { work.save(subject, isUrgent: false) }
  }

  func subjectDidChange(_ subject: Subject, isUrgent: Bool) {
    work.save(subject, isUrgent: isUrgent)
  }

  func subjectDidShed(_ subject: Subject, from oldStart: Int) {
    guard work.isPersistent, subject.settings.isDurable || oldStart < subject.storage.storedEnd
    else { return }
    let unsaved = subject.log.head.bytes - subject.storage.savedHead
    work.save(subject, isUrgent: unsaved >= Self.shedBytesPerSave)
  }

  func needsLookup(in subject: Subject, isUrgent: Bool) {
    work.lookUp(in: subject, isUrgent: isUrgent)
  }

  func defaultsDidChange(of pattern: NamePattern, to settings: SubjectSettings?) {
    work.edit { $0.defaults.updateValue(settings, forKey: pattern) }
  }

  func didAdmit(_ submission: Submission, waiting: Int) {
    if window.needsFlush(waiting: waiting) { notifier.signal(submission.inbox) }
  }
}
