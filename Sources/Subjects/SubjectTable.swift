package import Core
import Log

/// The state of all subjects, as the parts that own it. It knows no disk, network or pipeline.
///
/// It is single-threaded logic, and `SubjectHub` locks around it. The parts are listed from the
/// bottom up: each uses only those before it. The methods here are the few changes that involve
/// several parts at once.
package final class SubjectTable {
  /// What a table is made with, whichever commit log it has.
  package struct Options: Sendable {
    package let clock: any Clock
    package let limits: Limits
    /// How long a subject that was never published to outlives its last subscriber.
    package let linger: Interval
    package let transient: TransientNames
    package let memory = MemoryAccount()
    /// Counts the settings with `verify` that the table has seen, for those who lack its lock.
    let verifySightings = Gauge()
    /// The same for `type`. While it is 0, no value needs checking.
    let typeSightings = Gauge()
    /// The same for `presence`.
    let presenceSightings = Gauge()

    package init(
      clock: any Clock, limits: Limits, linger: Interval,
      transient: TransientNames = TransientNames()
    ) {
      self.clock = clock
      self.limits = limits
      self.linger = linger
      self.transient = transient
    }
  }

  /// Keeps the lock short when many subjects are due at once.
  private static let checksPerSweep = 512

  package let options: Options
  private let delegate: any SubjectTableDelegate
  package let notifier: Notifier
  package let sequencer: Sequencer
  package let catalog: SubjectCatalog
  package let keys: IdempotencyKeys
  let holds: HoldRegistry
  package let deadlines: DeadlineQueue
  package let retention: RetentionEnforcer
  package let eviction: Eviction
  let readers: ReaderRegistry
  package let lifecycle: SubjectLifecycle
  package let writer: WriteApplier
  package let admissions: AdmissionQueue

  /// The notifier and the sequencer come from outside, because the delegate needs them too.
  package init(
    options: Options, notifier: Notifier, sequencer: Sequencer, delegate: any SubjectTableDelegate
  ) {
    self.options = options
    self.delegate = delegate
    self.notifier = notifier
    self.sequencer = sequencer
    catalog = SubjectCatalog(
      limit: options.limits.subjects, verifySightings: options.verifySightings,
      typeSightings: options.typeSightings, presenceSightings: options.presenceSightings)
    keys = IdempotencyKeys(limits: options.limits, in: options.memory)
    holds = HoldRegistry(limits: options.limits)
    deadlines = DeadlineQueue(options: options, sequencer: sequencer)
    retention = RetentionEnforcer(
      memoryLimit: options.limits.memory, sequencer: sequencer, notifier: notifier, holds: holds,
      deadlines: deadlines, delegate: delegate)
    eviction = Eviction(limit: options.limits.memory, retention: retention)
    readers = ReaderRegistry(
      notifier: notifier, holds: holds, retention: retention, delegate: delegate)
    lifecycle = SubjectLifecycle(
      options: options, sequencer: sequencer, catalog: catalog, holds: holds, deadlines: deadlines,
      retention: retention, readers: readers, delegate: delegate)
    writer = WriteApplier(
      sequencer: sequencer, notifier: notifier, keys: keys, retention: retention,
      lifecycle: lifecycle, delegate: delegate)
    admissions = AdmissionQueue(
      rules: AdmissionRules(keys: keys, sequencer: sequencer),
      room: RoomPolicy(holds: holds, deadlines: deadlines, delegate: delegate), notifier: notifier,
      catalog: catalog, keys: keys, holds: holds, lifecycle: lifecycle, delegate: delegate)
  }

  /// For a commit log that shares its subjects with other servers.
  package var remoteReaders: RemoteReaders { RemoteReaders(table: self) }

  /// Gives a subject explicit settings, with which it no longer expires.
  package func define(_ subject: Subject, as settings: SubjectSettings) {
    lifecycle.define(subject, as: settings)
    notifier.notifyReaders(of: subject)
    admissions.reconsiderWaiters(at: subject)
    admissions.reconsiderHeldBack()
  }

  /// Sets a pattern's defaults, or removes them. Returns whether it had any.
  @discardableResult
  package func setDefaults(_ settings: SubjectSettings?, for pattern: NamePattern) -> Bool {
    delegate.defaultsDidChange(of: pattern, to: settings)
    return catalog.setDefaults(settings, for: pattern)
  }

  /// Creates a subject that only the holder of its name can reach. It stays until it is deleted.
  /// The holds on `old` pass to the new subject, from its first value.
  ///
  /// - Parameter incarnation: If `nil`, the delegate chooses one.
  package func createPrivate(
    _ settings: SubjectSettings, replacing old: Name?, incarnation: UInt64? = nil
  ) -> Name {
    let incarnation = incarnation ?? delegate.nextIncarnation(isPrivate: true)
    let name = Name(privateNumber: incarnation - 1)
    let subject = lifecycle.create(name, with: settings, incarnation: incarnation)
    define(subject, as: settings)
    if let old = old.flatMap({ catalog[$0] }) { holds.passHolds(of: old, to: subject) }
    return name
  }

  /// Commits a change whose place in the order is settled already, so that it can wait for nothing.
  package func commit(_ change: Change, to subject: Subject) throws(Refusal) -> Receipt {
    // What is in flight here comes later in that order, and other servers know nothing of it.
    let rules = AdmissionRules(keys: keys, sequencer: sequencer)
    switch try rules.verdict(on: change, for: subject, after: InFlight()) {
    case .answer(let receipt): return receipt
    case .wait: throw .full
    case .take(let count):
      lifecycle.noteWrite(of: change, to: subject)
      let part = AdmittedPart(count: count, in: subject)
      let write = writer.prepare(part, of: change, for: subject, isDurable: false)
      let receipt = writer.apply(write, to: subject)
      deadlines.schedule(subject)
      admissions.reconsiderWaiters(at: subject)
      if subject.isDeleted { admissions.reconsiderHeldBack() }
      eviction.enforceLimit()
      return receipt
    }
  }

  /// Gives room back, and lets in the publishes that have waited for it.
  package func release(_ reservations: [Reservation]) {
    for each in reservations { admissions.release(each.volume, in: each.subject[self]) }
  }

  /// The subject that a subscriber names, created if this is its first use.
  func subjectToRead(_ name: Name, from inbox: Inbox) throws(Refusal) -> Subject {
    if let subject = catalog[name] { return subject }
    guard !name.isPrivate else { throw .notFound }
    try catalog.requireRoom(for: 1)
    let subject = lifecycle.create(name, with: catalog.defaultSettings(for: name))
    if !subject.isProvisional { admissions.submitInitial(of: subject, from: inbox) }
    return subject
  }

  /// Detaches a reader. When a deleted subject's last reader leaves, its values are freed.
  func detach(_ attachment: Attachment) {
    guard readers.detach(attachment) else { return }
    let subject = attachment.subject
    if subject.isDeleted, !subject.hasReaders {
      deadlines.remove(subject)
      retention.shed(subject, before: subject.log.end)
    }
    readersDidAdvance(in: subject)
  }

  /// Sheds what the readers no longer keep, and lets in the publishes that there is now room for.
  func readersDidAdvance(in subject: Subject) {
    retention.apply(to: subject)
    admissions.reconsiderWaiters(at: subject)
    if subject.settings.whenFull.blocks {
      delegate.readersDidMove(in: subject.name, isUrgent: true)
    }
  }

  func move(_ moves: [HoldMove]) {
    for name in moves.compactMap({ $0.hold[self].holds?.name }) {
      delegate.readersDidMove(in: name, isUrgent: false)
    }
    let subjects = moves.compactMap { holds.move($0.hold[self], to: $0.offset) }
    for subject in subjects { readersDidAdvance(in: subject) }
    admissions.reconsiderHeldBack()
  }

  /// Expires idle subjects, sheds old values and fails stalled readers. Returns whether more is due.
  func sweep(expiringBy expire: (Subject) -> Void) -> Bool {
    let now = sequencer.now
    for _ in 0..<Self.checksPerSweep {
      guard let subject = deadlines.popFirst(dueBy: now) else { return false }
      if subject.isDeleted {
        retention.shed(subject, before: subject.log.end)
      } else if deadlines.expiry(of: subject) <= now {
        expire(subject)
      } else {
        if deadlines.failStalledReaders(of: subject, at: now) {
          notifier.notifyReaders(of: subject)
          delegate.didFailReaders(of: subject, before: subject.readers.overflowBefore)
        }
        retention.apply(to: subject)
      }
    }
    return true
  }
}
