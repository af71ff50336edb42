package import Core
package import Log
package import Subjects

/// The commit log of a single server. It commits what the table has admitted to a `Store`.
///
/// There is one commit at a time, and what is admitted meanwhile forms the next. Neither readers
/// nor publishers hear of a write before the store has it. It is behind the hub's lock.
package final class LocalLog: CommitLog {
  /// The most bytes of values in one commit, unless a barrier waits. A shutdown has to wait for it.
  private static let maxCommitSize = 32 << 20

  package let table: SubjectTable
  package private(set) var metrics = CommitMetrics()
  private let store: any Store
  private let work: PendingStoreWork
  private let window: GroupCommitWindow
  private let disk: DiskBudget
  /// The admissions that are with the store now.
  private var committing: [Admission] = []
  /// Why a commit failed, and how much it tried to write, until the store has shown that it works.
  private var outage: (error: StoreError, size: Int)?
  /// Subjects whose `initial` was in a commit that failed.
  private var owedInitials: Set<Name> = []

  /// Makes the hub of a single server.
  ///
  /// - Parameter contents: What the store held when it was opened. If they are given, nothing is
  ///   shed until `SubjectPort.finishRestoring`.
  package static func makeHub(
    on store: any Store, restoring contents: Contents? = nil, options: SubjectTable.Options
  ) -> SubjectHub {
    SubjectHub(of: Guarded(LocalLog(on: store, restoring: contents, options: options)))
  }

  private init(on store: any Store, restoring contents: Contents?, options: SubjectTable.Options) {
    let notifier = Notifier()
    let sequencer = Sequencer(clock: options.clock, epochs: store.epochs)
    if store.isPersistent { sequencer.didStore(upTo: store.epochs.lastInherited) }
    self.store = store
    work = PendingStoreWork(isPersistent: store.isPersistent, options: options, notifier: notifier)
    window = GroupCommitWindow(maxDelay: store.groupCommitDelay, clock: options.clock)
    let delegate = LocalTableDelegate(
      work: work, window: window, notifier: notifier, sequencer: sequencer)
    table = SubjectTable(
      options: options, notifier: notifier, sequencer: sequencer, delegate: delegate)
    disk = DiskBudget(of: table, work: work)
    if let contents { TableRestorer(table: table, work: work).restore(contents) }
    for subject in table.catalog.subjects { disk.measure(subject) }
  }

  package var archive: any RecordArchive { store }
  package var isPersistent: Bool { work.isPersistent }
  package var failure: StoreError? { outage?.error }

  package func submit(_ submission: Submission) -> Bool { table.admissions.submit(submission) }

  package func edit(_ state: [StateEdit]) { work.edit { $0.state += state } }

  package func add(_ barrier: Barrier) { work.add(barrier) }

  package func expire(_ subject: Subject) {
    work.removeLog(subject.incarnation, leaving: table.lifecycle.remove(subject))
    disk.measure(subject)
  }

  package func tick() {
    table.keys.removeExpired(at: table.sequencer.now)
    work.requestUpkeepIfDue()
  }

  /// Values are stamped as their commit begins.
  package func settledTime(needing needed: Timestamp?) -> Timestamp {
    let sequencer = table.sequencer
    return committing.isEmpty
      ? max(sequencer.now, sequencer.lastCommitTime) : sequencer.lastCommitTime
  }

  /// Nobody else writes to the store.
  package func requireUpToDate() {}

  package var nextFlush: NextFlush? {
    guard !window.isCommitting else { return nil }
    let waiting = table.admissions.admitted.count
    // While the store fails, work other than writes is tried only with each upkeep.
    guard waiting > 0 || (outage == nil ? !work.isEmpty : work.includesUpkeep) else { return nil }
    return window.deadline(for: waiting).map(NextFlush.at) ?? .now
  }

  package func flush() -> Flush? {
    guard case .now = nextFlush else { return nil }
    let commit = beginCommit()
    return { [store, log = Guarded(self)] hub in
      store.commit(commit) { result in hub.withTable { log[$0].end(commit, result) } }
    }
  }

  private func beginCommit() -> Commit {
    window.commitDidBegin()
    if let correction = table.sequencer.advanceCommitTime() {
      work.edit { $0.clockCorrections.append(correction) }
    }
    var commit = Commit(
      at: table.sequencer.lastCommitTime, lastIncarnation: table.sequencer.lastIncarnation)

    // While the disk fails, writes that need no disk get commits of their own, and so go on
    // working.
    let separatesMemoryWrites =
      outage != nil && !table.admissions.admitted.contains(where: isDurable)
    if !separatesMemoryWrites || !work.includesUpkeep {
      // A barrier promises that everything before it is stored.
      table.admissions.takeAdmitted(
        into: &committing, upTo: work.hasBarriers ? .max : Self.maxCommitSize)
      commit.writes = committing.map { table.writer.prepare($0, isDurable: isDurable($0)) }
    }
    if !work.isEmpty, !separatesMemoryWrites || committing.isEmpty {
      work.load(into: &commit, from: table)
      if commit.includesUpkeep { commit.probe = outage?.size ?? 0 }
      disk.commitDidBegin()
    }
    return commit
  }

  private func isDurable(_ admission: Admission) -> Bool {
    guard work.isPersistent else { return false }
    let subject = admission.subject
    return admission.deletesSubject ? work.hasRow(subject) : subject.settings.isDurable
  }

  /// Makes a committed group visible, all at once, or refuses all of it.
  private func end(_ commit: Commit, _ result: Result<Commit.Outcome, StoreError>) {
    switch result {
    case .success(let outcome): apply(commit, outcome)
    case .failure(let error): refuse(commit, because: error)
    }
    let admissions = table.admissions
    window.commitDidEnd(
      durableWrites: work.isPersistent ? commit.writes.count(where: \.isDurable) : 0,
      whileWaiting: letWaitersIn())

    for subject in work.subjectsBeingStored { disk.measure(subject) }
    work.finish(result, in: table)
    if case .success(let outcome) = result {
      disk.commitDidEnd(size: outcome.size, isCurrent: commit.includesUpkeep)
    }
    if outage == nil, let inbox = table.notifier.maintenanceInbox {
      while let name = owedInitials.popFirst() {
        table.catalog[name].map { admissions.submitInitial(of: $0, from: inbox) }
      }
    }
    table.eviction.enforceLimit()

    guard nextFlush != nil else { return }
    let inbox = admissions.admitted.first?.submission.inbox ?? table.notifier.maintenanceInbox
    inbox.map(table.notifier.signal)
  }

  private func apply(_ commit: Commit, _ outcome: Commit.Outcome) {
    table.sequencer.skip(to: outcome.firstSequence)
    if work.isPersistent, commit.storesEvents {
      table.sequencer.didStore(upTo: table.sequencer.sequence + commit.sequenceCount)
    }
    work.didStore(commit, outcome, in: table)
    if outcome.didWriteToDisk { outage = nil }
    if !commit.writes.isEmpty { metrics.times.add(window.timeCommitting) }
    for index in committing.indices {
      table.admissions.complete(committing[index], as: commit.writes[index], by: table.writer)
    }
  }

  private func refuse(_ commit: Commit, because error: StoreError) {
    metrics.failures += 1
    outage = (error, max(1, commit.durableSize, outage?.size ?? 0))
    work.retryLater()
    disk.commitDidFail()
    for (admission, write) in zip(committing, commit.writes) {
      table.writer.abandon(write, to: admission.subject)
      if admission.submission.isInitialValue { owedInitials.insert(admission.subject.name) }
      table.admissions.refuse(admission, because: .unavailable(error))
    }
  }

  /// Admits what was waiting for the commit that has ended. Returns how many are now admitted.
  private func letWaitersIn() -> Int {
    var hasDeletion = false
    var previous: Subject?
    for admission in committing where admission.subject !== previous {
      let subject = admission.subject
      table.admissions.reconsiderWaiters(at: subject)
      table.deadlines.schedule(subject)
      disk.measure(subject)
      hasDeletion = hasDeletion || subject.isDeleted
      previous = subject
    }
    committing.removeAll(keepingCapacity: true)
    if hasDeletion { table.admissions.reconsiderHeldBack() }
    table.admissions.resubmitThoseAwaitingEndings()
    return table.admissions.admitted.count
  }
}
