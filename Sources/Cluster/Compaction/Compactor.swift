import Core
import Journal
import Log
import Subjects

/// Moves what the journal has accumulated into the archive and a snapshot, so that the journal can be
/// trimmed and the nodes can evict. It belongs to the journal's loop.
///
/// The journal lets one node compact at a time. That node writes the blocks, has the journal record
/// them, and only then writes the snapshot, which counts on them. A node that starts from the snapshot
/// learns of those blocks from the entries that follow it.
final class Compactor {
  /// One compaction by this node.
  private struct Round {
    let plan: Guarded<CompactionPlan>
    let mark: JournalMark
    let firstEntryKept: UInt64
  }

  private static let retryDelay = Interval.seconds(1)
  /// While no values come in, nothing else finds out that retention or expiry has made room.
  private static let intervalWhileFull = Interval.seconds(5)
  private static let probeInterval = Interval.seconds(30)

  private let node: ClusterNode
  private let journal: any Journal
  private let loop: Loop
  private let warn: (String) -> Void
  private var isBusy = false
  private var lastAttempt: Instant
  private var lastProbe: Instant
  private var lastError: StoreError?

  init(
    of node: ClusterNode, following journal: any Journal, on loop: Loop,
    warn: @escaping (String) -> Void
  ) {
    self.node = node
    self.journal = journal
    self.loop = loop
    self.warn = warn
    lastAttempt = loop.now
    lastProbe = loop.now
  }

  /// Asks the journal for the next turn, if a compaction is due and no node is making one.
  func proposeIfDue(in log: ReplicatedLog) {
    guard log.state.compactor == nil else {
      lastAttempt = loop.now
      return
    }
    guard !isBusy, log.failure == nil, lastError == nil || loop.now >= lastAttempt + Self.retryDelay
    else { return }
    let budget = log.budget
    let progress = log.state.compaction
    guard
      max(progress.backlog, log.shedBytes.value) >= budget.compactionThreshold
        || (budget.isShortOfRoom
          && loop.now >= lastAttempt + Self.intervalWhileFull)
    else { return }
    isBusy = true
    let compactor = LoopBound(self, on: loop)
    log.proposals.propose(.beginCompaction(lastSnapshot: progress.lastSnapshotEntry)) { result in
      if case .failure = result { compactor.send { $0.isBusy = false } }
    }
  }

  /// If it is this node's turn, it begins with the state as it is now, right after the entry that says so.
  func compactionDidBegin(on compactor: UInt64, in log: ReplicatedLog) {
    log.shedBytes.add(-log.shedBytes.value)
    guard compactor == log.proposals.node else { return }
    isBusy = true
    let budget = log.budget
    let plan = CompactionPlan(of: log.state, allowance: budget.allowance(subjects:))
    log.state.currentCompaction.plan = plan
    let round = Round(
      plan: Guarded(plan), mark: journal.mark,
      firstEntryKept: log.state.compaction.firstEntry(keeping: budget.journalMargin))
    inNextPass { [self] in survey(round) }
  }

  private func survey(_ round: Round) {
    let hasMore = node.withLog { log in
      if round.plan[log.table].includeNextSubjects() { return true }
      log.state.currentCompaction.plan = nil
      return false
    }
    guard !hasMore else { return inNextPass { [self] in survey(round) } }
    probeIfDue { [self] in writeBlocks(round) }
  }

  /// Finds out whether a store that has run out of room has since been given more.
  private func probeIfDue(then completion: @escaping () -> Void) {
    let size = node.withLog { $0.budget.isArchiveFull ? $0.budget.probeSize : nil }
    guard let size, loop.now >= lastProbe + Self.probeInterval else { return completion() }
    lastProbe = loop.now
    journal.probe(forRoom: size) { [self] hasRoom in
      guard hasRoom else { return completion() }
      node.propose(.capacity(nil), from: loop) { _ in completion() }
    }
  }

  private func writeBlocks(_ round: Round) {
    var obstacle: StoreError?
    journal.blocks.append { [self] number in
      node.withLog { log in
        if log.state.compaction.compactor != log.proposals.node { obstacle = .overtaken }
        let archiver = round.plan[log.table].archiver
        let end = log.state.archive.shared.end
        if number < end, archiver.hasBlocks { obstacle = .archiveIsBehind }
        guard obstacle == nil else { return nil }
        archiver.willWrite(block: number, toArchiveEndingAt: end)
        return archiver.nextBlock(numbered: number, atMost: journal.blocks.blockLimit)
      }
    } then: { [self] error in
      if let error = error ?? obstacle { end(with: .failure(error)) } else { recordBlocks(round) }
    }
  }

  private func recordBlocks(_ round: Round) {
    let updates = node.withLog { round.plan[$0.table].archiver.updates }
    // Once one is refused, so are all that follow.
    for update in updates.dropLast() {
      node.propose(.archive(update), from: loop, mayGiveUp: false) { _ in }
    }
    guard let last = updates.last else { return writeSnapshot(round) }
    node.propose(.archive(last), from: loop, mayGiveUp: false) { [self] result in
      if case .success = result { writeSnapshot(round) } else { end(with: .failure(.overtaken)) }
    }
  }

  private func writeSnapshot(_ round: Round) {
    let bytes = node.withLog { round.plan[$0.table].snapshot }.pack()
    let outcome = CompactionOutcome(snapshotSize: bytes.count, firstEntryKept: round.firstEntryKept)
    journal.save(bytes, at: round.mark, keeping: round.firstEntryKept) { [self] error in
      end(with: error.map(Result.failure) ?? .success(outcome))
    }
  }

  private func end(with result: Result<CompactionOutcome, StoreError>) {
    if case .failure(let error) = result {
      if error != lastError { warn("the journal could not be compacted: \(error.message)") }
      lastError = error
    } else {
      lastError = nil
    }
    node.propose(.endCompaction(try? result.get()), from: loop, mayGiveUp: false) { [self] _ in
      isBusy = false
      node.withLog(proposeIfDue)
    }
  }

  private func inNextPass(_ action: @escaping () -> Void) {
    LoopBound(action, on: loop).send { $0() }
  }
}

extension StoreError {
  fileprivate static var overtaken: Self { Self("another node has taken over") }

  fileprivate static var archiveIsBehind: Self {
    Self("NATS has lost retained values. Restore all of Weir's streams from one backup")
  }
}
