import Broker
import Core
import Journal
import Log
import Signals
import Subjects

/// How the cluster's pipelines have changed since the broker last asked.
struct PipelineNews {
  let version: UInt64
  /// Each that has changed, or whose lease has. `nil` if it was deleted.
  let definitions: [Name: [UInt8]?]
  let leases: [Name: RunLease]
  /// Those of this node that have been asked to stop.
  let runsToStop: [Fence]
  /// They are now this node's alone, to delete once their subscribers have somewhere to go.
  let retiredLogs: [Name]
}

/// A cluster's pipelines, their leases, and the keyed state that holds their checkpoints. A group is
/// kept like an `always` pipeline, under its private name.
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
    var runsToStop: [Fence] = []
    let leases = changed.reduce(into: [Name: RunLease]()) { leases, name in
      guard let lease = shared.leases[name] else { return }
      let isHeldHere = lease.holder == node
      var run = RunLease(
        log: lease.log, term: lease.term, isConnected: lease.isConnected, isHeldHere: isHeldHere,
        checkpoint: isHeldHere ? checkpoint(of: name) : nil)
      if isHeldHere { run.savedState = shared.keyedState.owners[lease.log.description] ?? [:] }
      run.stall = isHeldHere ? nil : lease.stall
      leases[name] = run
      if isHeldHere, lease.stop?.isDone == false {
        runsToStop.append(Fence(author: name, term: lease.term))
      }
    }
    return PipelineNews(
      version: shared.version,
      definitions: Dictionary(
        uniqueKeysWithValues: changed.map { ($0, shared.definitions[$0]?.bytes) }),
      leases: leases, runsToStop: runsToStop, retiredLogs: retiredLogs)
  }

  func checkpoint(of pipeline: Name) -> Checkpoint? {
    shared.leases[pipeline].flatMap { Checkpoint(of: $0.log, in: shared.keyedState) }
  }

  /// The pipelines whose runs should be going, and are held or stopped by nodes that are no longer alive.
  func lapsedLeases(among members: Membership, at now: Timestamp) -> [Name] {
    shared.leases.filter { _, lease in
      let nodes =
        [lease.holder] + (lease.stop?.isDone == true ? [lease.stop?.requester ?? lease.holder] : [])
      return lease.isConnected && !nodes.allSatisfy { members.isAlive($0, at: now) }
    }.keys.sorted()
  }

  /// Whether a run's lease is still in that term.
  func isCurrent(_ fence: Fence) -> Bool {
    shared.leases[fence.author].map { $0.isConnected && $0.term == fence.term } ?? false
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
      subjects.define(log, as: settings)
      // A run that has not stopped may hear of the edit late, so the editor takes it over.
      if revision.editsRun, lease.isConnected {
        grant(lease, of: revision.name, to: lease.stop?.isDone == true ? lease.holder : node)
      }
    }
    return existed
  }

  func setConnected(_ isConnected: Bool, _ name: Name, from node: UInt64) throws(Refusal) {
    guard var lease = shared.leases[name], lease.isManual else { throw .outdated }
    guard lease.isConnected != isConnected else { return }
    edit([.removeOwner(lease.log.description)])
    if isConnected, let log = subjects.table.catalog[lease.log], log.ending != nil {
      lease.log = subjects.createPrivate(log.settings, replacing: log.name)
      retire(log.name)
    }
    lease.isConnected = isConnected
    grant(lease, of: name, to: node)
  }

  /// An edit goes before a move, and otherwise the first request stands.
  func requestStop(of name: Name, for purpose: Lease.Stop.Purpose, by node: UInt64) {
    if purpose == .takeOverAndEdit { return takeOverForEdit(name, by: node) }
    guard let lease = shared.leases[name], lease.isRunningAlways,
      lease.stop == nil || (lease.stop?.purpose == .move && purpose == .edit)
    else { return }
    shared.leases[name]?.stop = Lease.Stop(requester: node, purpose: purpose)
    changed.insert(name)
  }

  func runDidStop(_ fence: Fence) {
    guard isCurrent(fence), let lease = shared.leases[fence.author] else { return }
    if lease.stop?.purpose == .edit {
      shared.leases[fence.author]?.stop?.isDone = true
    } else {
      grant(lease, of: fence.author, to: lease.destination)
    }
  }

  /// A run that is still stopping starts again once it has stopped, so that it repeats nothing.
  func withdrawStop(of name: Name, by node: UInt64) {
    guard let lease = shared.leases[name], let stop = lease.stop, stop.requester == node else {
      return
    }
    if stop.isDone {
      grant(lease, of: name, to: lease.holder)
    } else {
      shared.leases[name]?.stop = nil
    }
  }

  func setStall(_ error: StreamError?, of fence: Fence) {
    guard isCurrent(fence) else { return }
    shared.leases[fence.author]?.stall = error
    changed.insert(fence.author)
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
    guard let fence = change.extras.fence, change.subject.isPrivate else { return }
    shared.leases[fence.author]?.hasCommitted = true
    guard change.extras.ending != nil else { return }
    shared.leases[fence.author]?.isConnected = false
    shared.leases[fence.author]?.stop = nil
    shared.leases[fence.author]?.stall = nil
    subjects.holds.remove(fence.author)
    changed.insert(fence.author)
  }

  func edit(_ edits: [StateEdit]) {
    for edit in edits { shared.keyedState.apply(edit) }
  }

  private func replaceLease(by revision: DefinitionChange.PipelineRevision, for node: UInt64) {
    let oldCheckpoint = checkpoint(of: revision.name)
    let old = shared.leases.removeValue(forKey: revision.name)
    if let old {
      retire(old.log)
      edit([.removeOwner(old.log.description)])
    }
    if revision.log == nil || revision.isManual {
      subjects.delete(Name(failuresOf: revision.name))
      subjects.holds.remove(revision.name)
    }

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

  private func retire(_ log: Name) {
    subjects.retire(log)
    retiredLogs.append(log)
  }

  /// The new term refuses the former holder's commits. No node starts the run until the edit is made or withdrawn.
  private func takeOverForEdit(_ name: Name, by node: UInt64) {
    guard var lease = shared.leases[name], lease.isRunningAlways, lease.stop?.isDone != true else {
      return
    }
    shared.lastTerm += 1
    lease.holder = node
    lease.term = shared.lastTerm
    lease.stop = Lease.Stop(requester: node, purpose: .edit, isDone: true)
    shared.leases[name] = lease
  }

  private func grant(_ lease: Lease, of name: Name, to node: UInt64) {
    var lease = lease
    shared.lastTerm += 1
    lease.holder = node
    lease.term = shared.lastTerm
    lease.hasCommitted = false
    lease.stop = nil
    shared.leases[name] = lease
    changed.insert(name)
  }
}
