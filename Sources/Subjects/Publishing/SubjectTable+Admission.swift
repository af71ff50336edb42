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
    do {
      let subject = try subject(for: submission.change)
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
    guard let subject = subjects[submission.change.subject], subject.settings.whenFull == .block,
      let index = subject.parked.firstIndex(where: { $0 === submission })
    else { return }
    subject.parked.remove(at: index)
    settle(submission, .failure(.full))
    reconsiderParked(of: subject)
  }

  func reconsiderParked(of subject: Subject) {
    guard !subject.parked.isEmpty else { return }
    let parked = subject.parked
    subject.parked = []
    for submission in parked {
      if subject.isDeleted {
        submit(submission)
      } else if !decide(submission, on: subject, isFirstInLine: subject.parked.isEmpty) {
        subject.parked.append(submission)
      }
    }
  }

  func settle(_ submission: Submission, _ outcome: Submission.Outcome) {
    submission.inbox.settled.append((submission, outcome))
    signal(submission.inbox)
  }

  /// Creates the subject only for a change that it will take, since a refusal changes nothing.
  private func subject(for change: Change) throws(Refusal) -> Subject {
    if let subject = subjects[change.subject] { return subject }
    guard change.ending != .deleted, !change.isInitial, !change.subject.isPrivate else {
      throw .notFound
    }
    let settings = defaultSettings(for: change.subject)
    try requireFit(of: change, in: settings)
    try requireRoomForKey(of: change)
    return try create(change.subject, with: settings)
  }

  /// Returns `false` if the submission has to wait.
  private func decide(_ submission: Submission, on subject: Subject, isFirstInLine: Bool) -> Bool {
    let key = submission.change.idempotencyKey.map {
      IdempotencyKeys.Key(life: subject.life, text: $0.text)
    }
    do {
      switch try verdict(
        on: submission.change, key: key, for: subject, isFirstInLine: isFirstInLine)
      {
      case .wait: return false
      case .answer(let receipt): settle(submission, .success(receipt))
      case .take(let count): admit(count, of: submission, key: key, to: subject)
      }
    } catch {
      settle(submission, .failure(error))
    }
    return true
  }

  private func verdict(
    on change: Change, key: IdempotencyKeys.Key?, for subject: Subject, isFirstInLine: Bool
  ) throws(Refusal) -> Verdict {
    switch key.flatMap({ keys[$0] }) {
    case .committed(let digest, let receipt) where digest == change.idempotencyKey?.digest:
      return .answer(receipt)
    case .committed: throw .keyReused
    case .inFlight: return .wait
    case nil: try requireRoomForKey(of: change)
    }
    if subject.inFlight.isEnding { return .wait }
    if change.isInitial, subject.log.count + subject.inFlight.values > 0 || subject.ending != nil {
      let position = subject.position(at: subject.log.end, in: epoch)
      return .answer(Receipt(position: position, count: 0, didEnd: false))
    }
    if subject.ending != nil, change.ending != .deleted { throw .completed }
    if change.values.isEmpty { return .take(count: 0) }
    try requireFit(of: change, in: subject.settings)

    let wanted = subject.settings.kind.isFuture ? 1 : change.values.count
    let fitting = min(wanted, room(in: subject, for: change.values))
    if fitting < wanted { noteHoldUp(of: subject) }
    let isEnough = fitting == wanted || (change.isDivisible && fitting > 0)
    return isEnough && isFirstInLine ? .take(count: fitting) : .wait
  }

  private func requireFit(of change: Change, in settings: SubjectSettings) throws(Refusal) {
    guard !change.values.isEmpty else { return }
    let (count, bytes) =
      change.isDivisible
      ? (1, change.values.size(at: 0)) : (change.values.count, change.values.bytes.count)
    if settings.kind.isFuture, count > 1 { throw .completed }
    let retention = settings.retention
    if settings.whenFull == .block, count > retention.values || bytes > retention.bytes {
      throw .neverFits(retention)
    }
  }

  private func requireRoomForKey(of change: Change) throws(Refusal) {
    if change.idempotencyKey != nil, keys.count >= limits.idempotencyKeys { throw .tooManyKeys }
  }

  /// How many of the values fit without pushing out one that a reader has yet to take.
  private func room(in subject: Subject, for values: ValueBatch) -> Int {
    guard let floor = subject.floor else { return values.count }
    let retention = subject.settings.retention
    let slots = retention.values - (subject.log.end - floor) - subject.inFlight.values
    let mark = subject.mark(nearestTo: floor)
    var bytes = retention.bytes - (subject.log.tail.bytes - mark.bytes) - subject.inFlight.bytes
    var count = 0
    while count < min(slots, values.count), values.size(at: count) <= bytes {
      bytes -= values.size(at: count)
      count += 1
    }
    if count < min(slots, values.count), mark.offset < floor { survey(subject) }
    return count
  }

  private func admit(
    _ count: Int, of submission: Submission, key: IdempotencyKeys.Key?, to subject: Subject
  ) {
    let admission = Admission(of: count, from: submission, to: subject, key: key)
    subject.inFlight.writes += 1
    subject.inFlight.values += count
    subject.inFlight.bytes += admission.values.bytes.count
    subject.inFlight.isEnding = admission.ending != nil
    if !subject.wasWritten, !submission.change.isInitial {
      subject.wasWritten = true
      save(subject, urgently: true)
    }
    if let key { keys.reserve(key) }
    admitted.append(admission)
    // Otherwise a commit under way, or the first of the group, has seen to it that a loop will come.
    if !isCommitting, admitted.count == 1 || gathering.isComplete(with: admitted.count) {
      signal(submission.inbox)
    }
  }
}
