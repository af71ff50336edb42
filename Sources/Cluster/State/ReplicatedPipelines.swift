import Broker
import Core
import Journal
import Log
import Subjects

/// A standing pipeline in a cluster: its log, and the node that runs it.
struct Lease {
  /// A private subject.
  var log: Name
  var isManual = false
  var isConnected = false
  var holder: UInt64 = 0
  /// Changes whenever the run starts, stops or moves.
  var term: UInt64 = 0
}

/// How the cluster's pipelines have changed since the broker last asked.
struct PipelineNews {
  let version: UInt64
  /// Each that has changed, or whose lease has. `nil` if it was deleted.
  let definitions: [Name: [UInt8]?]
  let leases: [Name: RunLease]
  /// They are now this node's alone, to delete once their subscribers have somewhere to go.
  let retiredLogs: [Name]
}

/// A cluster's pipelines, their leases, and the keyed state that holds their checkpoints.
///
/// Whoever defines or connects a standing pipeline takes its lease, and so can answer its client
/// once the run has subscribed.
final class ReplicatedPipelines {
  /// The part that all nodes hold alike.
  struct Shared {
    /// As JSON.
    var definitions: [Name: Blob] = [:]
    /// Counts the changes to `definitions`.
    var version: UInt64 = 0
    var leases: [Name: Lease] = [:]
    var lastTerm: UInt64 = 0
    var keyedState = KeyedState()
  }

  private(set) var shared = Shared()
  /// What this node's broker has yet to hear of: pipelines whose definitions or leases have changed,
  /// and logs that no lease has any more.
  private var changed: Set<Name> = []
  private var retiredLogs: [Name] = []
  private let subjects: ReplicatedSubjects

  init(beside subjects: ReplicatedSubjects) { self.subjects = subjects }

  var hasNews: Bool { !changed.isEmpty }

  func restore(_ snapshot: Shared) {
    shared = snapshot
    changed = Set(snapshot.definitions.keys)
  }

  func takeNews(for node: UInt64) -> PipelineNews {
    defer {
      changed = []
      retiredLogs = []
    }
    let leases = changed.reduce(into: [Name: RunLease]()) { leases, name in
      guard let lease = shared.leases[name] else { return }
      let isHeldHere = lease.holder == node
      leases[name] = RunLease(
        log: lease.log, term: lease.term, isConnected: lease.isConnected, isHeldHere: isHeldHere,
        checkpoint: isHeldHere ? checkpoint(of: name) : nil)
    }
    return PipelineNews(
      version: shared.version,
      definitions: Dictionary(
        uniqueKeysWithValues: changed.map { ($0, shared.definitions[$0]?.bytes) }),
      leases: leases, retiredLogs: retiredLogs)
  }

  func checkpoint(of pipeline: Name) -> Checkpoint? {
    shared.leases[pipeline].flatMap { Checkpoint(of: $0.log, in: shared.keyedState) }
  }

  /// The pipelines whose runs should be going, on nodes that are no longer alive.
  func lapsedLeases(among members: Membership, at now: Timestamp) -> [Name] {
    shared.leases.filter { $1.isConnected && !members.isAlive($1.holder, at: now) }.map(\.key)
  }

  // MARK: - Commands

  /// Returns whether the pipeline was there before.
  func apply(_ revision: DefinitionChange.PipelineRevision, from node: UInt64) -> Bool {
    let existed = shared.definitions[revision.name] != nil
    shared.definitions[revision.name] = revision.definition.map(Blob.init)
    shared.version += 1
    changed.insert(revision.name)
    if revision.restarts {
      replaceLease(by: revision, for: node)
    } else if let settings = revision.log, let lease = shared.leases[revision.name],
      let log = subjects.table.catalog[lease.log]
    {
      subjects.table.define(log, as: settings)
      if revision.editsRun { fenceRun(of: revision.name, editedBy: node) }
    }
    return existed
  }

  func setConnected(_ isConnected: Bool, _ name: Name, from node: UInt64) throws(Refusal) {
    guard var lease = shared.leases[name], lease.isManual else { throw .outdated }
    guard lease.isConnected != isConnected else { return }
    edit([.removeOwner(lease.log.description)])
    if isConnected, let log = subjects.table.catalog[lease.log], log.ending != nil {
      retiredLogs.append(lease.log)
      lease.log = subjects.createPrivate(log.settings, replacing: lease.log)
    }
    lease.isConnected = isConnected
    grant(lease, of: name, to: node)
  }

  /// The node that edits a run follows the edit before it answers. Any other may hear of it late, and
  /// meanwhile put new values through the old definition. So its lease gets a new term, which makes
  /// it go on from its last commit before the edit.
  private func fenceRun(of name: Name, editedBy node: UInt64) {
    guard let lease = shared.leases[name], lease.isConnected, lease.holder != node else { return }
    grant(lease, of: name, to: lease.holder)
  }

  func transferLease(of name: Name, to node: UInt64) {
    if let lease = shared.leases[name] { grant(lease, of: name, to: node) }
  }

  /// Refuses a run's write unless its lease is still in that term. Only a lease's run writes to a
  /// private subject, and only to its own log.
  func requireAuthority(for change: Change) throws(Refusal) {
    let fence = change.extras.fence
    let lease = fence.flatMap { shared.leases[$0.author] }
    if let fence, lease?.term != fence.term { throw .outdated }
    if change.subject.isPrivate, lease?.log != change.subject { throw .notFound }
  }

  func didCommit(_ change: Change) {
    edit(change.extras.state)
    guard let fence = change.extras.fence, change.subject.isPrivate, change.extras.ending != nil
    else { return }
    shared.leases[fence.author]?.isConnected = false
    changed.insert(fence.author)
  }

  func edit(_ edits: [StateEdit]) {
    for edit in edits { shared.keyedState.apply(edit) }
  }

  private func replaceLease(by revision: DefinitionChange.PipelineRevision, for node: UInt64) {
    let oldCheckpoint = checkpoint(of: revision.name)
    let old = shared.leases.removeValue(forKey: revision.name)
    if let old {
      retiredLogs.append(old.log)
      edit([.removeOwner(old.log.description)])
    }
    if revision.log == nil || revision.isManual { subjects.delete(Name(failuresOf: revision.name)) }

    guard let settings = revision.log else { return }
    var lease = Lease(
      log: subjects.createPrivate(settings, replacing: old?.log), isManual: revision.isManual)
    lease.isConnected = !lease.isManual || (old?.isManual == true && old?.isConnected == true)
    // An `always` run keeps its place in the subjects that it still reads, and nothing else.
    if !lease.isManual, old?.isManual == false, let oldCheckpoint {
      edit(oldCheckpoint.onlyPositions.edits(for: lease.log))
    }
    grant(lease, of: revision.name, to: node)
  }

  private func grant(_ lease: Lease, of name: Name, to node: UInt64) {
    var lease = lease
    shared.lastTerm += 1
    lease.holder = node
    lease.term = shared.lastTerm
    shared.leases[name] = lease
    changed.insert(name)
  }
}
