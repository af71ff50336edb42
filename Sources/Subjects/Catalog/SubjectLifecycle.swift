package import Core
package import Log

/// Creates, defines and removes subjects, and tells the other parts of the table.
///
/// It checks no limit. Whoever takes a client's request does that, because a change that a commit
/// log has ordered has to be applied whatever this server's limits are.
package final class SubjectLifecycle {
  /// What those who keep something about a subject outside the table have to know.
  package enum Event: Sendable {
    case removal
    /// A subject that has readers was given the setting `presence`.
    case presenceBegins
    /// A subject has lost that setting, or has gone with it.
    case presenceEnds
  }

  /// Is called under the hub's lock, so it must only take notes or send mail.
  package var observer: (@Sendable (Event, Name) -> Void)?
  private let options: SubjectTable.Options
  private let sequencer: Sequencer
  private let catalog: SubjectCatalog
  private let holds: HoldRegistry
  private let deadlines: DeadlineQueue
  private let retention: RetentionEnforcer
  private let readers: ReaderRegistry
  private let delegate: any SubjectTableDelegate

  init(
    options: SubjectTable.Options, sequencer: Sequencer, catalog: SubjectCatalog,
    holds: HoldRegistry, deadlines: DeadlineQueue, retention: RetentionEnforcer,
    readers: ReaderRegistry, delegate: any SubjectTableDelegate
  ) {
    self.options = options
    self.sequencer = sequencer
    self.catalog = catalog
    self.holds = holds
    self.deadlines = deadlines
    self.retention = retention
    self.readers = readers
    self.delegate = delegate
  }

  /// The name must be free.
  ///
  /// - Parameter incarnation: If `nil`, the delegate chooses one.
  package func create(_ name: Name, with settings: SubjectSettings, incarnation: UInt64? = nil)
    -> Subject
  {
    let subject = Subject(
      name: name, incarnation: incarnation ?? delegate.nextIncarnation(isPrivate: name.isPrivate),
      creationSequence: sequencer.sequence, settings: allowed(settings, for: name),
      lastUse: sequencer.now)
    insert(subject)
    delegate.subjectDidChange(subject, isUrgent: true)
    readers.attachWatches(to: subject)
    return subject
  }

  /// Takes in a subject that was stored, before there are any readers.
  package func restore(_ subject: Subject) {
    retention.countMemory(of: subject)
    insert(subject)
  }

  package func define(_ subject: Subject, as settings: SubjectSettings) {
    subject.usage.isDefined = true
    setSettings(of: subject, to: settings)
    delegate.subjectDidChange(subject, isUrgent: true)
    retention.apply(to: subject)
  }

  package func setSettings(of subject: Subject, to settings: SubjectSettings) {
    let hadPresence = subject.settings.hasPresence
    subject.settings = allowed(settings, for: subject.name)
    catalog.didDefine(subject)
    if hadPresence, !settings.hasPresence { observer?(.presenceEnds, subject.name) }
    if !hadPresence, settings.hasPresence, subject.hasReaders {
      observer?(.presenceBegins, subject.name)
    }
  }

  /// From its first write on, a subject goes by its `expire` setting, and leaves a tombstone.
  func noteWrite(of change: Change, to subject: Subject) {
    guard !subject.usage.wasWritten, !change.isInitial else { return }
    subject.usage.wasWritten = true
    delegate.subjectDidChange(subject, isUrgent: true)
  }

  /// Frees the name. Readers keep the subject until they have been told. Returns the tombstone that
  /// it leaves, if any reader could miss the subject.
  @discardableResult
  package func remove(_ subject: Subject) -> Tombstone? {
    catalog.remove(subject)
    deadlines.remove(subject)
    subject.isDeleted = true
    holds.subjectDidEnd(subject)
    observer?(.removal, subject.name)
    if subject.settings.hasPresence { observer?(.presenceEnds, subject.name) }
    // The store lets go of its records at once.
    retention.shed(
      subject, before: subject.hasReaders ? subject.log.residentStart : subject.log.end)
    if subject.hasReaders { deadlines.check(subject, after: options.linger) }

    guard subject.usage.wasWritten, !subject.name.isPrivate else { return nil }
    let tombstone = Tombstone(
      name: subject.name, sequence: subject.ending?.sequence ?? subject.log.tail.sequence,
      deletionSequence: sequencer.sequence)
    catalog.tombstones.add(tombstone)
    return tombstone
  }

  private func insert(_ subject: Subject) {
    catalog.insert(subject)
    holds.subjectDidBegin(subject)
    deadlines.schedule(subject)
  }

  private func allowed(_ wanted: SubjectSettings, for name: Name) -> SubjectSettings {
    var settings = wanted
    if options.transient.contains(name) { settings.isDurable = false }
    return settings
  }
}
