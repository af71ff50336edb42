import Core
import Journal
import Log
import Subjects

/// The commit log of a cluster's node.
///
/// No node can admit a change alone, since it does not know what the others are committing. So it
/// proposes the change to the journal, and every node admits it alike when it comes back. Limits are
/// checked here, where it is proposed. It is behind the hub's lock, and `Replica` does its I/O.
final class ReplicatedLog: CommitLog {
  /// A node has all retained values in memory.
  private struct NoArchive: EmptyArchive {}

  /// The journal's clock decides whether a subject has expired, and may be behind this node's.
  private static let expiryRetryDelay = Interval.seconds(2)

  let table: SubjectTable
  let proposals: ProposalQueue
  let state: ReplicatedState
  let archive: any RecordArchive = NoArchive()
  let isPersistent = true
  let metrics = CommitMetrics()

  init(options: SubjectTable.Options) {
    let notifier = Notifier()
    let sequencer = Sequencer(
      clock: options.clock, epochs: EpochHistory(current: Epoch(bits: .random(in: 0 ... .max))),
      followsSystemClock: true)
    proposals = ProposalQueue(clock: options.clock, notifier: notifier)
    table = SubjectTable(
      options: options, notifier: notifier, sequencer: sequencer,
      delegate: ReplicatedTableDelegate(proposals: proposals, sequencer: sequencer))
    state = ReplicatedState(table: table, proposals: proposals)
  }

  var failure: StoreError? { proposals.failure }

  /// Nothing waits for room in a cluster.
  func submit(_ submission: Submission) -> Bool {
    do throws(Refusal) {
      try table.admissions.requireOpen(to: submission)
      let change = submission.change
      if change.subject.isPrivate, change.extras.fence == nil {
        table.notifier.settle(submission, commitLocally(change))
      } else {
        try propose(submission)
      }
    } catch {
      table.notifier.settle(submission, .failure(error))
    }
    return false
  }

  func edit(_ edits: [StateEdit]) {
    proposals.add(Packer.pack(JournalCommand.editState(edits)), mayGiveUp: false, reply: nil)
    proposals.wakeSender()
  }

  func add(_ barrier: Barrier) {
    proposals.propose(.heartbeat) { [notifier = table.notifier] result in
      let error: StoreError? =
        if case .failure(.unavailable(let error)) = result { error } else { nil }
      notifier.complete(barrier, with: error)
    }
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
    proposals.wakeSender()
    return nil
  }

  var nextFlush: NextFlush? { nil }

  func requireUpToDate() throws(Refusal) {
    if let failure { throw .unavailable(failure) }
  }

  private func propose(_ submission: Submission) throws(Refusal) {
    let change = submission.change
    let isOfLeasedRun = change.extras.fence != nil
    if !isOfLeasedRun { try requireUpToDate() }
    let subject = table.catalog[change.subject]
    if subject == nil, change.extras.ending != .deleted { try table.catalog.requireRoom(for: 1) }
    try table.keys.requireRoom(for: change, in: subject)

    let command = try Self.pack(change, within: isOfLeasedRun ? .max : proposals.commandLimit)
    proposals.add(command, mayGiveUp: !isOfLeasedRun) { [notifier = table.notifier] result in
      notifier.settle(
        submission, result.flatMap { $0.receipt.map(Result.success) ?? .failure(.outdated) })
    }
    // As with a store, it goes at the end of the loop's pass, with all else that came in.
    table.notifier.signal(submission.inbox)
  }

  /// Of a change that may be divided, it packs as much as fits.
  private static func pack(_ whole: Change, within limit: Int) throws(Refusal) -> [UInt8] {
    var change = whole
    while true {
      if change.values.bytes.count <= limit {
        let bytes = Packer.pack(JournalCommand.change(change))
        if bytes.count <= limit { return bytes }
      }
      guard change.isDivisible, change.values.count > 1 else { throw .overMessage(limit: limit) }
      change.values = change.values.part(at: 0..<change.values.count / 2)
    }
  }

  /// Writes to a log that only this node has. It has a sequence of its own, so that the common one stays alike on all nodes.
  private func commitLocally(_ change: Change) -> Submission.Outcome {
    guard let subject = table.catalog[change.subject] else { return .failure(.notFound) }
    return table.sequencer.withOwnSequence(in: subject) {
      Result { () throws(Refusal) in try table.commit(change, to: subject) }
    }
  }
}

/// What a node's table may decide by itself, which is little: the rest has to come from the journal.
private final class ReplicatedTableDelegate: SubjectTableDelegate {
  let archivesDurableRecords = false
  /// No node knows how far the others' readers are.
  let letsPublishersWait = false
  private let proposals: ProposalQueue
  private let sequencer: Sequencer
  /// Counts the logs that only this node has, from a place where no other node counts.
  private var lastLocalIncarnation = Subject.firstWithOwnSequence + .random(in: 0..<1 << 59)

  init(proposals: ProposalQueue, sequencer: Sequencer) {
    self.proposals = proposals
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
}
