import Core
import Log

/// Which nodes of a cluster read each subject, so that it expires only when none does.
extension SubjectTable {
  func note(_ node: UInt64, isReading: Bool, _ name: Name, in cluster: Membership) throws(Refusal) {
    guard !name.isPrivate, isReading || born(name) != nil else { return }
    let isNew = born(name) == nil
    let subject = try bear(name)
    if isNew { publishInitial(of: subject, in: cluster) }
    remove(node, fromReadersOf: subject)
    guard isReading else { return }
    subject.readingNodes.append(node)
    // The reader may have gone meanwhile with an earlier incarnation, of which nothing more is told.
    if node == cluster.node, subject.views.isEmpty { tellOfReaders(of: subject) }
  }

  /// The node has left, or has been silent for long. If it comes back, it calls the roll.
  func dismiss(_ node: UInt64, in cluster: Membership) {
    cluster.agreement.members[node]?.isPresent = false
    for subject in subjects.values where subject.readingNodes.contains(node) {
      remove(node, fromReadersOf: subject)
    }
  }

  func callRoll(in cluster: Membership) {
    cluster.owesRollCall = false
    for subject in subjects.values
    where subject.views.isEmpty == subject.readingNodes.contains(cluster.node) {
      tellOfReaders(of: subject)
    }
  }

  func expire(_ name: Name, linger: Interval) {
    guard let subject = born(name), subject.expiry(lingering: linger) <= lastCommitTime else {
      return
    }
    // A reader may have come here that the others have yet to hear of.
    if !subject.views.isEmpty {
      guard subject.wasWritten || subject.log.end > 0 else {
        subject.incarnation = Subject.provisional
        return tellOfReaders(of: subject)
      }
      subject.ending = subject.ending ?? (.deleted, subject.log.tail.sequence)
      notifyReaders(of: subject)
    }
    if let tombstone = subject.tombstone(at: sequence) { tombstones.add(tombstone) }
    remove(subject)
  }

  private func remove(_ node: UInt64, fromReadersOf subject: Subject) {
    subject.readingNodes.removeAll { $0 == node }
    subject.lastUse = lastCommitTime
    scheduleCheck(of: subject)
  }
}
