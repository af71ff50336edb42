import Core
import Log

/// A cluster's definitions, and who runs its `always` and `manual` pipelines.
///
/// Whoever defines or connects one takes its lease, and so can answer once the run has subscribed.
extension SubjectTable {
  /// Returns whether the last thing that it defines was there before.
  func enact(_ amendment: Amendment, from node: UInt64, in cluster: Membership) throws(Refusal)
    -> Bool
  {
    guard amendment.pipelines.isEmpty || amendment.basis == cluster.agreement.version else {
      throw .outdated
    }
    for definition in amendment.subjects {
      try require(amendment.condition, of: definition.pattern)
    }
    var existed = false
    for definition in amendment.subjects {
      guard let name = definition.pattern.name, let settings = definition.settings else {
        existed = try setDefaults(definition.settings, for: definition.pattern)
        continue
      }
      existed = born(name) != nil
      let subject = try bear(name)
      _ = try define(name, as: settings)
      publishInitial(of: subject, in: cluster)
    }
    for revision in amendment.pipelines {
      existed = cluster.agreement.pipelines[revision.name] != nil
      cluster.agreement.pipelines[revision.name] = revision.definition.map(Blob.init)
      cluster.agreement.version += 1
      cluster.changed.insert(revision.name)
      if revision.restarts {
        replaceLease(by: revision, for: node, in: cluster)
      } else if let settings = revision.log, let lease = cluster.agreement.leases[revision.name] {
        _ = try define(lease.log, as: settings)
      }
    }
    return existed
  }

  func setConnected(_ isConnected: Bool, _ name: Name, from node: UInt64, in cluster: Membership)
    throws(Refusal)
  {
    guard var lease = cluster.agreement.leases[name], lease.isManual else { throw .outdated }
    guard lease.isConnected != isConnected else { return }
    if isConnected, let log = subjects[lease.log], log.ending != nil {
      cluster.retiredLogs.append(lease.log)
      lease.log = createPrivate(log.settings, replacing: lease.log)
    }
    (lease.isConnected, lease.checkpoint) = (isConnected, nil)
    grant(lease, of: name, to: node, in: cluster)
  }

  func claim(_ names: [Name], for node: UInt64, in cluster: Membership) {
    let lapsed = Set(cluster.agreement.lapsedLeases(at: lastCommitTime))
    for name in names where lapsed.contains(name) {
      cluster.agreement.leases[name].map { grant($0, of: name, to: node, in: cluster) }
    }
  }

  func didWrite(_ change: Change, under fence: Fence, in cluster: Membership) {
    if let checkpoint = change.extras.checkpoint {
      // Taken out first, so that its parts are not copied.
      var earlier = cluster.agreement.leases[fence.pipeline]?.checkpoint.take()?.parts ?? [:]
      cluster.agreement.leases[fence.pipeline]?.checkpoint = checkpoint.completed(by: &earlier)
    }
    guard change.extras.ending != nil else { return }
    cluster.agreement.leases[fence.pipeline]?.isConnected = false
    cluster.changed.insert(fence.pipeline)
  }

  private func replaceLease(
    by revision: Amendment.Revision, for node: UInt64, in cluster: Membership
  ) {
    let old = cluster.agreement.leases.removeValue(forKey: revision.name)
    if let old { cluster.retiredLogs.append(old.log) }
    if revision.log == nil || revision.isManual,
      let failures = born(Name(failuresOf: revision.name))
    {
      _ = commitAtOnce(
        Change(to: failures.name, ending: .deleted), to: failures, via: cluster.scratch)
    }
    guard let settings = revision.log else { return }
    var lease = Lease(
      log: createPrivate(settings, replacing: old?.log), isManual: revision.isManual)
    lease.isConnected = !lease.isManual || (old?.isManual == true && old?.isConnected == true)
    // An `always` run keeps its place in the subjects that it still reads, and nothing else.
    if !lease.isManual, old?.isManual == false { lease.checkpoint = old?.checkpoint?.disowned }
    grant(lease, of: revision.name, to: node, in: cluster)
  }

  private func grant(_ lease: Lease, of name: Name, to node: UInt64, in cluster: Membership) {
    var lease = lease
    cluster.agreement.lastTerm += 1
    (lease.holder, lease.term) = (node, cluster.agreement.lastTerm)
    cluster.agreement.leases[name] = lease
    cluster.changed.insert(name)
  }
}

extension Checkpoint {
  /// With the parts that it leaves as they were, and without those that it removes.
  fileprivate func completed(by all: inout Parts) -> Checkpoint {
    if !isPartial { all = [:] }
    for shelf in droppedShelves { all[shelf] = nil }
    for (shelf, changes) in parts {
      for (part, bytes) in changes { all[shelf, default: [:]][part] = bytes.map(Optional.some) }
    }
    var whole = self
    (whole.parts, whole.isPartial, whole.droppedShelves) = (all, false, [])
    return whole
  }

  /// Its places, as a run of no definition left them.
  fileprivate var disowned: Checkpoint {
    var checkpoint = Checkpoint(pipeline: pipeline, fingerprint: 0, places: places)
    checkpoint.snapshot = snapshot.map { _ in [] }
    return checkpoint
  }
}
