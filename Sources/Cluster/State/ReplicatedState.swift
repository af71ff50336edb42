import Core
import Journal
import Subjects

/// The state machine that every node of a cluster runs on the journal's entries.
///
/// Nodes that have applied the same entries have the same subjects, pipelines and members. It is
/// behind the hub's lock.
final class ReplicatedState {
  /// What decides on the next snapshot.
  struct SnapshotProgress {
    /// How much the journal has grown since the last one.
    var growth = 0
    /// The entry at which the last one was begun.
    var lastEntry: UInt64 = 0
  }

  /// What an entry means for this node.
  struct Applied {
    /// Whether it was a new entry of this node's own.
    var isOwn = false
    /// Whether this node is to take a snapshot of the state after it.
    var owesSnapshot = false
  }

  /// What an entry counts toward a snapshot besides its bytes, since replaying many takes time too.
  private static let entryWeight = 512

  let table: SubjectTable
  let presence: ReaderPresence
  let pipelines: ReplicatedPipelines
  private(set) var members = Membership()
  private(set) var adminToken: String?
  private(set) var snapshots = SnapshotProgress()
  /// Whether this node has ever caught up with the journal.
  private(set) var hasJoined = false
  private let subjects: ReplicatedSubjects
  private let proposals: ProposalQueue

  init(table: SubjectTable, proposals: ProposalQueue) {
    self.table = table
    self.proposals = proposals
    presence = ReaderPresence(in: table)
    subjects = ReplicatedSubjects(table: table, presence: presence, proposals: proposals)
    pipelines = ReplicatedPipelines(beside: subjects)
  }

  /// Whether the broker has something to catch up with.
  var hasNews: Bool { hasJoined && pipelines.hasNews }

  var lapsedLeases: [Name] { pipelines.lapsedLeases(among: members, at: now) }

  var otherNodes: Set<UInt64> { members.aliveNodes(at: now).subtracting([proposals.node]) }

  /// The time of the last entry.
  private var now: Timestamp { table.sequencer.lastCommitTime }

  func restore(members: Membership, adminToken: String?, snapshots: SnapshotProgress) {
    self.members = members
    self.adminToken = adminToken
    self.snapshots = snapshots
  }

  /// Throws only if the entry is damaged.
  func apply(_ entry: [UInt8], numbered entryNumber: UInt64, at time: Timestamp) throws -> Applied {
    var unpacker = Unpacker(entry)
    let node = try unpacker.number()
    advance(to: time)
    snapshots.growth += entry.count + Self.entryWeight
    // The others may have dropped this node's readers, or missed news of them.
    let wasCutOff = !members.isPresent(node) || proposals.failure != nil

    var applied = Applied()
    while !unpacker.isAtEnd {
      let number = try unpacker.number()
      let part = try unpacker.take(JournalCommand.self)
      guard members.accept(command: number, from: node, at: now) else { continue }
      let command = try reassemble(part, from: node)
      let result = Result { () throws(Refusal) in try apply(command, from: node) }
      if case .snapshot = command, case .success = result {
        snapshots = SnapshotProgress(growth: 0, lastEntry: entryNumber)
        applied.owesSnapshot = node == proposals.node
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
    case .change(let change):
      try pipelines.requireAuthority(for: change)
      let receipt = try subjects.apply(change)
      pipelines.didCommit(change)
      return CommandResult(receipt: receipt)
    case .reading(let name, let incarnation, let isReading):
      subjects.setReading(isReading, name, incarnation: incarnation, on: node)
    case .expire(let name, let linger): subjects.expire(name, linger: linger)
    case .define(let change): return CommandResult(existed: try apply(change, from: node))
    case .connect(let name, let isConnected):
      try pipelines.setConnected(isConnected, name, from: node)
    case .claim(let names):
      for name in names.filter(Set(lapsedLeases).contains) {
        pipelines.transferLease(of: name, to: node)
      }
    case .adminToken(let token): adminToken = adminToken ?? token
    case .snapshot(let growth): guard snapshots.growth >= growth else { throw .outdated }
    case .editState(let edits): pipelines.edit(edits)
    }
    return CommandResult()
  }

  /// Returns whether the last thing that it defines was there before.
  private func apply(_ change: DefinitionChange, from node: UInt64) throws(Refusal) -> Bool {
    guard change.pipelines.isEmpty || change.baseVersion == pipelines.shared.version else {
      throw .outdated
    }
    for definition in change.subjects {
      try table.catalog.require(change.condition, of: definition.pattern)
    }
    var existed = false
    for definition in change.subjects { existed = subjects.apply(definition) }
    for revision in change.pipelines { existed = pipelines.apply(revision, from: node) }
    return existed
  }
}
