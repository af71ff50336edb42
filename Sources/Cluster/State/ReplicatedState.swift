import Core
import Journal
import Log
import Subjects
import Users

/// The state machine that every node of a cluster runs on the journal's entries.
///
/// Nodes that have applied the same entries have the same subjects, pipelines and members. It is
/// behind the hub's lock.
final class ReplicatedState {
  /// What an entry means for this node.
  struct Applied {
    /// Whether it was a new entry of this node's own.
    var isOwn = false
    /// The node that is to compact the journal up to it, if any.
    var newCompactor: UInt64?
    /// Whether the cluster now takes more or less room in NATS than the entry itself.
    var changesStorage = false
  }

  let currentCompaction = CurrentCompaction()
  let pipelines: ReplicatedPipelines
  /// It follows the keyed state in `pipelines`.
  let revocations = RevocationList()
  private(set) var members = Membership()
  private(set) var adminToken: String?
  private(set) var compaction = CompactionProgress()
  /// Whether this node has ever caught up with the journal.
  private(set) var hasJoined = false
  private let subjects: ReplicatedSubjects
  private let proposals: ProposalQueue

  init(table: SubjectTable, proposals: ProposalQueue, changes: ReaderChanges) {
    self.proposals = proposals
    subjects = ReplicatedSubjects(
      table: table, presence: ReaderPresence(in: table, currentCompaction: currentCompaction),
      floors: ReplicatedFloors(of: table, on: proposals.node, changes: changes),
      holds: ReplicatedHolds(of: table, changes: changes),
      archive: ReplicatedArchive(of: table, currentCompaction: currentCompaction),
      currentCompaction: currentCompaction,
      changes: changes,
      proposals: proposals)
    pipelines = ReplicatedPipelines(beside: subjects)
  }

  var table: SubjectTable { subjects.table }
  var presence: ReaderPresence { subjects.presence }
  var floors: ReplicatedFloors { subjects.floors }
  var holds: ReplicatedHolds { subjects.holds }
  var archive: ReplicatedArchive { subjects.archive }

  /// Whether the broker has something to catch up with.
  var hasNews: Bool { hasJoined && pipelines.hasNews }

  var lapsedLeases: [Name] { pipelines.lapsedLeases(among: members, at: now) }

  var aliveNodes: Set<UInt64> { members.aliveNodes(at: now) }

  var otherNodes: Set<UInt64> { aliveNodes.subtracting([proposals.node]) }

  /// It picks one node for work that any could do.
  var isFirstOfAliveNodes: Bool { aliveNodes.min() == proposals.node }

  /// The node that is compacting, unless it has fallen silent.
  var compactor: UInt64? {
    compaction.compactor.flatMap { members.isAlive($0, at: now) ? $0 : nil }
  }

  /// The time of the last entry.
  private var now: Timestamp { table.sequencer.lastCommitTime }

  func restore(members: Membership, adminToken: String?, compaction: CompactionProgress) {
    self.members = members
    self.adminToken = adminToken
    self.compaction = compaction
  }

  /// Throws only if the entry is damaged.
  func apply(_ entry: [UInt8], numbered entryNumber: UInt64, at time: Timestamp) throws -> Applied {
    var unpacker = Unpacker(entry)
    let node = try unpacker.number()
    advance(to: time)
    compaction.add(entry: entryNumber, size: entry.count)
    // The others may have dropped this node's readers, or missed news of them.
    let wasCutOff = !members.isPresent(node) || proposals.failure != nil

    var applied = Applied()
    while !unpacker.isAtEnd {
      let number = try unpacker.number()
      let part = try unpacker.take(JournalCommand.self)
      guard members.accept(command: number, from: node, at: now) else { continue }
      let command = try reassemble(part, from: node)
      let result = Result { () throws(Refusal) in try apply(command, from: node) }
      switch (command, result) {
      case (.beginCompaction, .success): applied.newCompactor = node
      case (.endCompaction, _), (.collected, _), (.capacity, _): applied.changesStorage = true
      default: break
      }
      guard node == proposals.node else { continue }
      applied.isOwn = true
      proposals.didApply(number: number, with: result)
    }

    guard applied.isOwn else { return applied }
    hasJoined = true
    proposals.didCatchUp()
    if wasCutOff { presence.announceReaders(through: proposals) }
    return applied
  }

  private func advance(to time: Timestamp) {
    let last = now
    table.sequencer.advanceCommitTime(to: time)
    table.keys.removeExpired(at: now)
    for node in members.advance(from: last, to: now) { presence.remove(node) }
    for node in floors.nodes where !members.isAlive(node, at: now) { floors.remove(node) }
  }

  /// Gives the whole command for its last fragment, and any other command as it is.
  private func reassemble(_ command: JournalCommand, from node: UInt64) throws -> JournalCommand {
    guard case .fragment(let bytes, let isFirst, let isLast) = command,
      let whole = members.add(fragment: bytes, from: node, isFirst: isFirst, isLast: isLast)
    else { return command }
    var unpacker = Unpacker(whole)
    return try unpacker.take()
  }

  private func apply(_ command: JournalCommand, from node: UInt64) throws(Refusal) -> CommandResult
  {
    switch command {
    case .heartbeat, .fragment: break
    case .leave:
      members.markAbsent(node)
      presence.remove(node)
      floors.remove(node)
    case .beginEpoch(let epoch):
      let sequencer = table.sequencer
      sequencer.adopt(sequencer.history.epochs.beginning(epoch, after: sequencer.sequence))
    case .adminToken(let token): adminToken = adminToken ?? token
    case .editState(let edits):
      pipelines.edit(edits)
      for edit in edits { revocations.apply(edit) }

    case .change(let change, let room):
      try pipelines.requireAuthority(for: change)
      let receipt = try subjects.apply(change, within: room)
      compaction.add(values: change.valueCount)
      pipelines.didCommit(change)
      return CommandResult(receipt: receipt)
    case .reading(let name, let incarnation, let isReading):
      subjects.setReading(isReading, name, incarnation: incarnation, on: node)
    case .expire(let name, let linger): subjects.expire(name, linger: linger)
    case .floor(let name, let incarnation, let offset):
      if subjects.subject(name, incarnation: incarnation) != nil {
        floors.set(offset, of: node, in: name)
      }
    case .failReaders(let name, let incarnation, let offset):
      if let subject = subjects.subject(name, incarnation: incarnation) {
        table.remoteReaders.failReaders(of: subject, before: offset)
      }

    case .define(let change): return CommandResult(existed: try apply(change, from: node))
    case .connect(let name, let isConnected):
      try pipelines.setConnected(isConnected, name, from: node)
    case .claim(let names):
      for name in names.filter(Set(lapsedLeases).contains) {
        pipelines.transferLease(of: name, to: node)
      }
    case .stop(let names, let purpose):
      for name in names { pipelines.requestStop(of: name, for: purpose, by: node) }
    case .stopped(let fence): pipelines.runDidStop(fence)
    case .resume(let names): for name in names { pipelines.withdrawStop(of: name, by: node) }
    case .stall(let fence, let error): pipelines.setStall(error, of: fence)
    case .hold(let fence, let name, let hold):
      if pipelines.isCurrent(fence) { holds.set(hold, of: fence.author, on: name) }
    case .holdPatterns(let fence, let patterns):
      if pipelines.isCurrent(fence) { holds.setPatterns(patterns, of: fence.author) }
    case .wait(let fence, let name):
      if pipelines.isCurrent(fence) { holds.setWait(of: fence.author, at: name) }

    case .beginCompaction(let lastSnapshot):
      guard compactor == nil, lastSnapshot == compaction.lastSnapshotEntry else { throw .outdated }
      compaction.begin(on: node)
    case .archive(let update):
      guard compaction.compactor == node else { throw .outdated }
      let leased = Set(pipelines.shared.leases.values.map(\.log))
      archive.apply(update) { !$0.name.isNumbered || leased.contains($0.name) }
    case .endCompaction(let outcome):
      if compaction.compactor == node { compaction.end(with: outcome) }
    case .collected(let count): archive.didCollect(upTo: count)
    case .capacity(let size): compaction.setCapacity(size, at: now)
    }
    return CommandResult()
  }

  /// Returns whether the last thing that it defines was there before.
  private func apply(_ change: DefinitionChange, from node: UInt64) throws(Refusal) -> Bool {
    guard change.pipelines.isEmpty || change.baseVersion == pipelines.shared.version,
      change.pipelines.allSatisfy({
        $0.term == nil || $0.term == pipelines.shared.leases[$0.name]?.term
      })
    else { throw .outdated }
    for definition in change.subjects {
      try table.catalog.require(change.condition, of: definition.pattern)
    }
    var existed = false
    for definition in change.subjects { existed = subjects.apply(definition) }
    for revision in change.pipelines { existed = pipelines.apply(revision, from: node) }
    return existed
  }
}

extension Change {
  /// With those of its companions.
  var valueCount: Int {
    (durableWrite?.companions ?? []).reduce(values.count) { $0 + $1.change.values.count }
  }
}
