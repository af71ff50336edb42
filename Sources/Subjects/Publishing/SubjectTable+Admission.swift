import Core
import Log

extension SubjectTable {
  private enum Verdict {
    case take(count: Int)
    case wait
    /// There is nothing to write.
    case answer(Receipt)
  }

  /// Admits, parks or settles a submission. Returns whether it was parked.
  @discardableResult
  func submit(_ submission: Submission) -> Bool {
    if let cluster, !refusesClients || !submission.isFromClient {
      propose(submission, in: cluster)
      return false
    }
    return submitHere(submission)
  }

  /// Like `submit`, but by this node's table alone, even in a cluster.
  @discardableResult
  func submitHere(_ submission: Submission) -> Bool {
    do throws(Refusal) {
      if refusesClients, submission.isFromClient { throw .shuttingDown }
      let subject = try subject(for: submission)
      guard !decide(submission, on: subject, isFirstInLine: subject.parked.isEmpty) else {
        return false
      }
      subject.parked.append(submission)
      return true
    } catch {
      settle(submission, .failure(error))
      return false
    }
  }

  /// Publishes a `currentValue` subject's `initial`, if it has one, with nobody waiting for that.
  func submitInitial(of subject: Subject, from inbox: Inbox) {
    guard let initial = Change(initialValueOf: subject.name, subject.settings) else { return }
    submit(Submission(initial, from: inbox))
  }

  /// Gives up on a submission that waits for room. One that waits for the store stays.
  func withdraw(_ submission: Submission) {
    guard let subject = subjects[submission.change.subject],
      subject.settings.whenFull == .block || holds.hasWaiters(at: subject),
      let index = subject.parked.firstIndex(where: { $0 === submission })
    else { return }
    subject.parked.remove(at: index)
    let reader = subject.settings.whenFull == .block ? nil : holds.blocker(of: subject)
    settle(submission, .failure(reader.map(Refusal.heldBack) ?? .full))
    reconsiderParked(of: subject)
  }

  /// Ends a submission's wait for room by admitting it all the same.
  func force(_ submission: Submission) {
    submission.ignoresRoom = true
    subjects[submission.change.subject].map(reconsiderParked)
  }

  /// Refuses what clients have sent and the store has not been given yet, and all that they send.
  func refuseClients() {
    refusesClients = true
    let refused = admitted.filter(\.isRevocable)
    admitted.removeAll(where: \.isRevocable)
    for admission in refused {
      admission.subject.inFlight.revoke(admission)
      if let key = admission.submission.key(in: admission.subject) { keys.release(key) }
      settle(admission.submission, .failure(.shuttingDown))
    }
    for admission in refused { reconsiderParked(of: admission.subject) }
  }

  func reconsiderParked(of subject: Subject) {
    guard !subject.parked.isEmpty else { return }
    let parked = subject.parked
    subject.parked = []
    for submission in parked {
      if subject.isDeleted || (refusesClients && submission.isFromClient) {
        submitHere(submission)
      } else if !decide(submission, on: subject, isFirstInLine: subject.parked.isEmpty) {
        subject.parked.append(submission)
      }
    }
  }

  func settle(_ submission: Submission, _ outcome: Submission.Outcome) {
    submission.outcome = outcome
    guard submission.reservation?.isAwaited != false else { return }
    submission.inbox.settled.append(submission)
    signal(submission.inbox)
  }

  /// Creates the subject only for a change that it will take, since a refusal changes nothing.
  private func subject(for submission: Submission) throws(Refusal) -> Subject {
    if let last = lastPublishedTo, last.name == submission.change.subject { return last }
    lastPublishedTo = subjects[submission.change.subject]
    if let lastPublishedTo { return lastPublishedTo }
    let change = submission.change
    guard change.extras.ending != .deleted, !change.isInitial, !change.subject.isPrivate else {
      throw .notFound
    }
    let settings = defaultSettings(for: change.subject)
    try requireFit(of: submission, in: settings)
    if change.extras.key != nil { try requireRoomForKey() }
    return try create(change.subject, with: settings)
  }

  /// Returns `false` if the submission has to wait.
  func decide(_ submission: Submission, on subject: Subject, isFirstInLine: Bool) -> Bool {
    do {
      switch try verdict(
        on: submission, for: subject, isFirstInLine: isFirstInLine)
      {
      case .wait:
        holds.noteWait(at: subject)
        return false
      case .answer(let receipt): settle(submission, .success(receipt))
      case .take where submission.reservation != nil: grant(submission, in: subject)
      case .take(let count):
        guard admitCompanions(of: submission) else { return true }
        admit(Admission(of: count, from: submission, to: subject))
      }
    } catch {
      settle(submission, .failure(error))
    }
    return true
  }

  private func verdict(on submission: Submission, for subject: Subject, isFirstInLine: Bool)
    throws(Refusal) -> Verdict
  {
    if let verdict = try verdictByKey(on: submission, for: subject) { return verdict }
    if subject.inFlight.isEnding { return .wait }
    if !submission.change.extras.isEmpty,
      submission.change.extras.condition?.holds(for: subject.shownSettings.digest) == false
    {
      throw .conditionFailed
    }
    if submission.change.isInitial,
      subject.log.count + subject.inFlight.values > 0 || subject.ending != nil
    {
      let position = subject.position(at: subject.log.end, in: history)
      return .answer(Receipt(position: position, count: 0, didEnd: false))
    }
    if subject.ending != nil, !submission.change.mayFollowEnding { throw .completed }
    let count = submission.change.values.count
    if count == 0 { return .take(count: 0) }
    guard subject.settings.hasBounds || subject.holds != nil else {
      return isFirstInLine ? .take(count: count) : .wait
    }
    try requireFit(of: submission, in: subject.settings)

    let wanted = subject.settings.kind.isFuture ? 1 : count
    // In a cluster every node has to decide alike, and only one has the holds.
    if submission.ignoresRoom || cluster != nil { return .take(count: wanted) }
    let fitting =
      subject.floor.map { min(wanted, room(in: subject, above: $0, for: submission.change.values)) }
      ?? wanted
    if fitting < wanted { noteHoldUp(of: subject) }
    let isEnough = fitting == wanted || (submission.change.isDivisible && fitting > 0)
    if isEnough, isFirstInLine, holds.hasRoom(for: submission.change.values, in: subject) {
      return .take(count: fitting)
    }
    let isCircular = submission.change.run.map {
      holds.isWaitCircular(for: $0.pipeline, at: subject)
    }
    return isCircular == true ? .take(count: wanted) : .wait
  }

  /// `nil` if it has no idempotency key, or a new one.
  private func verdictByKey(on submission: Submission, for subject: Subject) throws(Refusal)
    -> Verdict?
  {
    guard let key = submission.key(in: subject) else { return nil }
    switch keys[key] {
    case .committed(let digest, let receipt) where digest == submission.change.extras.key?.digest:
      return .answer(receipt)
    case .committed: throw .keyReused
    case .inFlight: return .wait
    case nil:
      try requireRoomForKey()
      return nil
    }
  }

  func requireFit(of submission: Submission, in settings: SubjectSettings) throws(Refusal) {
    guard settings.hasBounds else { return }
    let values = submission.change.values
    let count = submission.change.isDivisible ? min(1, values.count) : values.count
    if settings.kind.isFuture, count > 1 { throw .completed }
    let retention = settings.retention
    if settings.whenFull == .block,
      count > retention.values || values.size(ofFirst: count) > retention.bytes
    {
      throw .neverFits(retention)
    }
  }

  func requireRoomForKey() throws(Refusal) {
    if keys.count >= limits.idempotencyKeys, cluster?.isEnacting != true { throw .tooManyKeys }
  }

  /// How many of the values fit without pushing out one that a reader has yet to take.
  private func room(in subject: Subject, above floor: Int, for values: ValueBatch) -> Int {
    let retention = subject.settings.retention
    let slots = retention.values - (subject.log.end - floor) - subject.inFlight.values
    let mark = subject.mark(nearestTo: floor)
    var bytes = retention.bytes - (subject.log.tail.bytes - mark.bytes) - subject.inFlight.bytes
    if values.count <= slots, values.bytes.count <= bytes { return values.count }
    var count = 0
    while count < min(slots, values.count), values.size(at: count) <= bytes {
      bytes -= values.size(at: count)
      count += 1
    }
    if count < min(slots, values.count), mark.offset < floor { survey(subject) }
    return count
  }

  func admit(_ admission: Admission) {
    let (submission, subject) = (admission.submission, admission.subject)
    subject.inFlight.writes += 1
    subject.inFlight.values += admission.count
    subject.inFlight.bytes += admission.size
    subject.inFlight.isEnding = admission.extras.ending != nil
    if !subject.wasWritten, !submission.change.isInitial {
      subject.wasWritten = true
      save(subject, urgently: true)
    }
    if let key = submission.key(in: subject) { keys.reserve(key) }
    admitted.append(admission)
    // Otherwise a commit under way, or the first of the group, has seen to it that a loop will come.
    if !isCommitting, admitted.count == 1 || gathering.isComplete(with: admitted.count) {
      signal(submission.inbox)
    }
  }
}

extension SubjectSettings {
  /// Whether a subject may have no room for a value.
  fileprivate var hasBounds: Bool { @inline(__always) get { whenFull == .block || kind.isFuture } }
}
