import Core
import Log
import Subjects

/// What the table needs of the store besides writes. The next commit takes it along.
///
/// Settings, shedding and expiry take effect in memory first, and the store is told afterwards. If
/// the retention boundary is among evicted records, the next transaction looks it up. About once a
/// second comes an *upkeep*: a commit that stores every change, tidies up and measures the store.
final class PendingStoreWork {
  private struct Batch {
    /// Subjects whose state is to be stored.
    var rows: [Subject] = []
    /// Subjects that need a place looked up among their evicted records.
    var lookups: [Subject] = []
    var edits = Edits()
    var barriers: [Barrier] = []
    var includesUpkeep = false

    var isEmpty: Bool {
      rows.isEmpty && lookups.isEmpty && edits.isEmpty && barriers.isEmpty && !includesUpkeep
    }
  }

  private static let upkeepInterval = Interval.seconds(1)

  let isPersistent: Bool
  private var waiting = Batch()
  private var committing = Batch()
  /// One for each search of the commit that is under way.
  private var searches: [RetentionLookup] = []
  /// Subjects whose state is to be stored with the next upkeep.
  private var staleRows: [Subject] = []
  private var nextUpkeep = Instant(nanoseconds: 0)
  private let options: SubjectTable.Options
  private let notifier: Notifier

  init(isPersistent: Bool, options: SubjectTable.Options, notifier: Notifier) {
    self.isPersistent = isPersistent
    self.options = options
    self.notifier = notifier
  }

  var isEmpty: Bool { waiting.isEmpty }
  var includesUpkeep: Bool { waiting.includesUpkeep }
  var hasBarriers: Bool { !waiting.barriers.isEmpty }
  /// Those whose state is in the commit that is under way. Each that has shed is in the next upkeep's.
  var subjectsBeingStored: [Subject] { committing.rows }

  // MARK: - Asking

  /// Whether the store has a row for the subject. One that is not durable has a row too, so that
  /// its settings and its tombstone outlive the process.
  func hasRow(_ subject: Subject) -> Bool {
    guard isPersistent else { return false }
    return subject.settings.isDurable
      || (!subject.name.isPrivate && (subject.usage.isDefined || subject.usage.wasWritten)
        && !options.transient.contains(subject.name))
  }

  /// Has the subject's state stored: by the next commit if urgent, or else by the next upkeep.
  func save(_ subject: Subject, isUrgent: Bool) {
    guard hasRow(subject), subject.storage.row != .due else { return }
    if isUrgent {
      subject.storage.row = .due
      waiting.rows.append(subject)
      notifier.signalMaintenanceLoop()
    } else if subject.storage.row == .saved {
      subject.storage.row = .stale
      staleRows.append(subject)
    }
  }

  /// Has the next commit look up whatever the subject cannot tell from memory.
  func lookUp(in subject: Subject, isUrgent: Bool) {
    guard !subject.storage.needsLookup else { return }
    subject.storage.needsLookup = true
    waiting.lookups.append(subject)
    if isUrgent { notifier.signalMaintenanceLoop() }
  }

  func edit(_ change: (inout Edits) -> Void) {
    guard isPersistent else { return }
    change(&waiting.edits)
    notifier.signalMaintenanceLoop()
  }

  /// Takes an incarnation out of the store, when no write does.
  func removeLog(_ incarnation: UInt64, leaving tombstone: Tombstone?) {
    edit { edits in
      edits.removedLogs.append(incarnation)
      if let tombstone { edits.tombstones.append(tombstone) }
    }
  }

  func add(_ barrier: Barrier) {
    waiting.barriers.append(barrier)
    requestUpkeep()
  }

  func requestUpkeep() {
    waiting.includesUpkeep = true
    notifier.signalMaintenanceLoop()
  }

  func requestUpkeepIfDue() {
    guard isPersistent, options.clock.now >= nextUpkeep else { return }
    nextUpkeep = options.clock.now + Self.upkeepInterval
    requestUpkeep()
  }

  // MARK: - Committing

  /// Puts all that waits on a commit.
  func load(into commit: inout Commit, from table: SubjectTable) {
    if waiting.includesUpkeep {
      for subject in staleRows where subject.storage.row == .stale { save(subject, isUrgent: true) }
      staleRows = []
    }
    swap(&waiting, &committing)
    commit.includesUpkeep = committing.includesUpkeep
    commit.edits = committing.edits
    commit.edits.leaveOut(options.transient)
    for subject in committing.rows where !subject.isDeleted {
      subject.storage.row = .saved
      subject.storage.savedHead = subject.log.head.bytes
      commit.logs.append(LogState(of: subject, at: commit.time))
      commit.backfills[subject.incarnation] = subject.backfill
    }
    for subject in committing.lookups where !subject.isDeleted {
      subject.storage.needsLookup = false
      searches += table.retention.lookups(in: subject)
    }
    commit.searches = searches.map(\.search)
  }

  /// Takes in what the store found. It comes before the commit's writes are applied.
  func didStore(_ commit: Commit, _ outcome: Commit.Outcome, in table: SubjectTable) {
    for subject in committing.rows where !commit.backfills.isEmpty {
      guard let backfill = commit.backfills[subject.incarnation] else { continue }
      subject.storage.storedEnd = backfill.start.offset + backfill.records.count
    }
    for case (let search, let found?) in zip(searches, outcome.lookupResults) {
      table.retention.apply(found, of: search)
    }
    if outcome.hasBacklog { requestUpkeep() }
  }

  /// Keeps the work of a failed commit for a later one.
  func retryLater() {
    for subject in committing.rows { save(subject, isUrgent: true) }
    for subject in committing.lookups { lookUp(in: subject, isUrgent: true) }
    waiting.edits.prepend(committing.edits)
  }

  /// Answers those who waited for the commit. It comes after its writes are applied or refused.
  func finish(_ result: Result<Commit.Outcome, StoreError>, in table: SubjectTable) {
    guard !committing.isEmpty else { return }
    let error: StoreError? = if case .failure(let error) = result { error } else { nil }
    for barrier in committing.barriers { notifier.complete(barrier, with: error) }
    for subject in committing.lookups {
      table.admissions.reconsiderWaiters(at: subject)
      table.deadlines.schedule(subject)
    }
    committing = Batch()
    searches = []
  }
}

extension LogState {
  fileprivate init(of subject: Subject, at now: Timestamp) {
    self.init(
      incarnation: subject.incarnation, name: subject.name,
      creationSequence: subject.creationSequence, settings: subject.settings)
    isDefined = subject.usage.isDefined
    wasWritten = subject.usage.wasWritten
    lastRead = subject.hasReaders ? nil : subject.usage.lastUse
    head = subject.log.head
    oldestTime = subject.log.oldest?.time ?? now
    lastShedAt = subject.storage.lastShedAt
    ending = subject.settings.isDurable ? subject.ending : nil
  }
}

extension Subject {
  /// The records that it got while it was not durable, if it is now.
  fileprivate var backfill: Excerpt? {
    let first = max(storage.storedEnd, log.start)
    guard settings.isDurable, first < log.end else { return nil }
    return Excerpt(
      start: log.mark(atOrBefore: first), records: Array(log.records(at: first..<log.end)))
  }
}
