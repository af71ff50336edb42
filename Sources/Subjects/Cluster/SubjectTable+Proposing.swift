import Core
import Log

/// In a cluster, nothing that all nodes share is changed directly. It is proposed, and takes effect
/// when it comes back from the journal.
extension SubjectTable {
  private static let patience = Interval.seconds(5)

  /// While the journal is out of reach it is refused at once.
  func propose(_ motion: Motion, for waiter: Agenda.Waiter? = nil) {
    guard let error = failure?.error else { return enqueue(Packer.pack(motion), for: waiter) }
    waiter.map { answer($0, .failure(.unavailable(error))) }
  }

  func propose(_ submission: Submission, in cluster: Membership) {
    let (change, isFenced) = (submission.change, submission.change.extras.fence != nil)
    guard isFenced || !change.subject.isPrivate else {
      return settle(submission, commitAlone(change, in: cluster))
    }
    do throws(Refusal) {
      if !isFenced, let error = failure?.error { throw .unavailable(error) }
      try requireRoom(for: submission)
      let motion = try Self.pack(change, within: isFenced ? .max : cluster.agenda.motionLimit)
      cluster.agenda.add(
        motion, until: isFenced ? nil : clock.now + Self.patience, for: .submission(submission))
      // As with a store, it goes at the end of the loop's turn, with all else that came in.
      signal(submission.inbox)
    } catch {
      settle(submission, .failure(error))
    }
  }

  func enqueue(_ motion: [UInt8], for waiter: Agenda.Waiter?) {
    guard let cluster else { return }
    cluster.agenda.add(motion, until: clock.now + Self.patience, for: waiter)
    signal(cluster.inbox)
  }

  /// Whatever clients wait for gets a 503, which leaves its outcome open.
  func loseTouch(because error: StoreError) {
    guard let cluster else { return }
    (failure, cluster.owesRollCall) = ((error, 0), true)
    for waiter in cluster.agenda.giveUp() { answer(waiter, .failure(.unavailable(error))) }
  }

  func tellOfReaders(of subject: Subject) {
    guard cluster != nil, !subject.name.isPrivate, !subject.isDeleted else { return }
    propose(.reading(subject.name, incarnation: subject.incarnation, !subject.views.isEmpty))
  }

  func answer(_ waiter: Agenda.Waiter, _ outcome: Result<Enactment, Refusal>) {
    switch waiter {
    case .reply(let reply): reply(outcome.map(\.existed))
    case .submission(let submission):
      settle(submission, outcome.flatMap { $0.receipt.map(Result.success) ?? .failure(.outdated) })
    }
  }

  private func requireRoom(for submission: Submission) throws(Refusal) {
    let subject = subjects[submission.change.subject]
    if subject == nil, submission.change.extras.ending != .deleted {
      try requireRoom(forSubjects: 1)
    }
    let isRepeat = subject.flatMap(submission.key).flatMap { keys[$0] } != nil
    if submission.change.extras.key != nil, !isRepeat { try requireRoomForKey() }
  }

  /// Of a change that may be divided, it packs as much as fits.
  private static func pack(_ whole: Change, within limit: Int) throws(Refusal) -> [UInt8] {
    var change = whole
    while true {
      if change.values.bytes.count <= limit {
        let bytes = Packer.pack(Motion.change(change))
        if bytes.count <= limit { return bytes }
      }
      guard change.isDivisible, change.values.count > 1 else { throw .overMessage(limit: limit) }
      change.values = change.values.part(at: 0..<change.values.count / 2)
    }
  }

  /// Writes to a log that only this node has. It is numbered apart, so that the sequence stays common.
  private func commitAlone(_ change: Change, in cluster: Membership) -> Submission.Outcome {
    guard let subject = subjects[change.subject] else { return .failure(.notFound) }
    let common = (sequence, lastCommitTime)
    defer { (sequence, lastCommitTime) = common }
    sequence = max(sequence, subject.log.tail.sequence, subject.signals.lastSequence)
    lastCommitTime = max(subject.log.tail.time, now)
    return commitAtOnce(change, to: subject, via: cluster.scratch)
  }
}
