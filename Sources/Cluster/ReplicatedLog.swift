import Core
import Journal
import Log
import Subjects

/// The commit log of a cluster's node.
///
/// No node can admit a change alone, since it does not know what the others are committing. So it
/// proposes the change to the journal, and every node admits it alike when it comes back. Limits are
/// checked and room is waited for here, before it is proposed. It is behind the hub's lock, and
/// `Replica` does its I/O.
final class ReplicatedLog: CommitLog {
  /// The journal's clock decides whether a subject has expired, and may be behind this node's.
  private static let expiryRetryDelay = Interval.seconds(2)

  let table: SubjectTable
  let proposals: ProposalQueue
  let state: ReplicatedState
  let reporter: ReaderReporter
  let lookupQueue = LookupQueue()
  /// About how many bytes retention has shed of the archive, which a compaction would free.
  let shedBytes = Gauge()
  let isPersistent = true
  /// The inbox of the loop that completes barriers.
  var barrierInbox: Inbox?
  private var barriers: [Barrier] = []
  private let clusterArchive: ClusterArchive
  private let proposer: ChangeProposer
  private var usage = JournalUsage()
  /// Whether an entry is on its way only to bring back the journal's time.
  private var isAskingForTime = false

  init(on node: UInt64, options: SubjectTable.Options, archive: ClusterArchive) {
    let notifier = Notifier()
    let sequencer = Sequencer(
      clock: options.clock, epochs: EpochHistory(current: .random()), followsSystemClock: true)
    clusterArchive = archive
    proposals = ProposalQueue(of: node, clock: options.clock, notifier: notifier)
    let changes = ReaderChanges(wakingSenderOf: proposals)
    let delegate = ReplicatedTableDelegate(
      proposals: proposals, changes: changes, lookupQueue: lookupQueue, shedBytes: shedBytes,
      sequencer: sequencer)
    table = SubjectTable(
      options: options, notifier: notifier, sequencer: sequencer, delegate: delegate)
    state = ReplicatedState(table: table, proposals: proposals, changes: changes)
    reporter = ReaderReporter(of: state, through: proposals, changes: changes)
    proposer = ChangeProposer(to: state, through: proposals)
    // NATS may have been restored from a backup, and would then give out the same sequences again.
    proposals.proposeUntilApplied(.beginEpoch(.random()))
  }

  var archive: any RecordArchive { clusterArchive }

  var failure: StoreError? { proposals.failure }

  var budget: StorageBudget {
    StorageBudget(limits: table.options.limits, progress: state.compaction, usage: usage)
  }

  var metrics: CommitMetrics {
    var metrics = CommitMetrics()
    metrics.backlog = state.compaction.backlog
    metrics.isFull = budget.isShortOfRoom
    return metrics
  }

  func didMeasure(_ usage: JournalUsage) -> StorageBudget {
    self.usage = usage
    clusterArchive.diskUsage = usage.total
    table.remoteReaders.setStoreSize(budget.archiveLimit)
    proposeChanges()
    return budget
  }

  /// Proposes the changes that can go now, and has them sent.
  func proposeChanges() {
    proposer.advance(within: budget)
    proposals.wakeSender()
  }

  func takeBarriers() -> [Barrier] {
    defer { barriers = [] }
    if let barrierInbox { table.notifier.rearm(barrierInbox) }
    return barriers
  }

  // MARK: - CommitLog

  /// As with a store, the change goes at the end of the loop's pass, with all else that came in.
  func submit(_ submission: Submission) -> Bool {
    let waits = table.admissions.awaitRoom(for: submission)
    proposer.advance(within: budget)
    // A change that has found room may lose it to another node, and then has to wait after all.
    submission.mayWaitLater = table.catalog[submission.change.subject]?.floor != nil
    return waits
  }

  func edit(_ edits: [StateEdit]) { proposals.proposeUntilApplied(.editState(edits)) }

  func add(_ barrier: Barrier) {
    guard failure == nil, let barrierInbox else {
      return table.notifier.complete(barrier, with: failure ?? .notCaughtUp)
    }
    reporter.reportUrgentChanges()
    barriers.append(barrier)
    table.notifier.signal(barrierInbox)
  }

  func expire(_ subject: Subject) {
    guard !subject.isProvisional else {
      table.lifecycle.remove(subject)
      return
    }
    proposals.propose(.expire(subject.name, linger: table.options.linger))
    table.deadlines.check(subject, after: Self.expiryRetryDelay)
  }

  /// Periodic work goes by the journal's clock, as entries are applied.
  func tick() {}

  func flush() -> Flush? {
    proposeChanges()
    return nil
  }

  var nextFlush: NextFlush? { nil }

  /// Only the journal knows what other nodes are committing, so time moves on with its entries.
  func settledTime(needing needed: Timestamp?) -> Timestamp {
    let time = table.sequencer.lastCommitTime
    if let needed, needed > time, !isAskingForTime, failure == nil {
      isAskingForTime = true
      proposals.propose(.heartbeat) { [self] _ in isAskingForTime = false }
    }
    return time
  }

  func requireUpToDate() throws(Refusal) {
    if let failure { throw .unavailable(failure) }
  }
}

/// What a node's table may decide by itself, which is little: the rest has to come from the journal.
private final class ReplicatedTableDelegate: SubjectTableDelegate {
  let archivesDurableRecords = true
  private let proposals: ProposalQueue
  private let changes: ReaderChanges
  private let lookupQueue: LookupQueue
  private let shedBytes: Gauge
  private let sequencer: Sequencer
  /// Counts the logs that only this node has, from a place where no other node counts.
  private var lastLocalIncarnation = Subject.firstWithOwnSequence + .random(in: 0..<1 << 59)

  init(
    proposals: ProposalQueue, changes: ReaderChanges, lookupQueue: LookupQueue, shedBytes: Gauge,
    sequencer: Sequencer
  ) {
    self.proposals = proposals
    self.changes = changes
    self.lookupQueue = lookupQueue
    self.shedBytes = shedBytes
    self.sequencer = sequencer
  }

  func nextIncarnation(isPrivate: Bool) -> UInt64 {
    guard isPrivate else { return Subject.provisional }
    lastLocalIncarnation += 1
    return lastLocalIncarnation
  }

  /// A node that is behind has yet to hear of the settings that hold now, so it goes by the journal.
  func retentionTime(of subject: Subject) -> Timestamp {
    subject.hasOwnSequence ? sequencer.now : sequencer.lastCommitTime
  }

  func readersDidChange(of subject: Subject) {
    if subject.isProvisional, !subject.hasReaders { subject.usage.lastUse = sequencer.now }
    proposals.announceReaders(of: subject)
  }

  func readersDidMove(in name: Name, isUrgent: Bool) {
    changes.noteMove(in: name, isUrgent: isUrgent)
  }

  func patternsDidChange(of durableReader: Name) { changes.notePatterns(of: durableReader) }

  func didFailReaders(of subject: Subject, before offset: Int) {
    guard !subject.hasOwnSequence else { return }
    proposals.propose(.failReaders(subject.name, incarnation: subject.incarnation, before: offset))
  }

  func subjectDidShed(_ subject: Subject, from oldStart: Int) {
    if oldStart < subject.storage.storedEnd, !subject.isDeleted {
      shedBytes.add(subject.log.head.bytes - subject.storage.savedHead)
    }
    subject.storage.savedHead = subject.log.head.bytes
  }

  func needsLookup(in subject: Subject, isUrgent: Bool) { lookupQueue.add(subject) }
}
