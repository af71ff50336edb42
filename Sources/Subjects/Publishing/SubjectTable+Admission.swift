import Core
import Log

/// What a subject has agreed to take of a submission.
struct Admission {
  let submission: Submission
  let subject: Subject
  let values: ValueBatch
  let ending: Ending?
  let key: IdempotencyKeys.Key?
}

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
      switch try verdict(on: submission, key: key, for: subject, isFirstInLine: isFirstInLine) {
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
    on submission: Submission, key: IdempotencyKeys.Key?, for subject: Subject, isFirstInLine: Bool
  ) throws(Refusal) -> Verdict {
    let change = submission.change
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

    let wanted = subject.settings.kind == .future ? 1 : change.values.count
    let fitting = min(wanted, room(in: subject, for: change.values))
    if fitting < wanted { noteHoldUp(of: subject) }
    let isEnough = fitting == wanted || (change.isDivisible && fitting > 0)
    return isEnough && isFirstInLine ? .take(count: fitting) : .wait
  }

  private func requireFit(of change: Change, in settings: SubjectSettings) throws(Refusal) {
    guard let first = change.values.first else { return }
    let (count, bytes) =
      change.isDivisible ? (1, first.count) : (change.values.count, change.values.bytes.count)
    if settings.kind == .future, count > 1 { throw .completed }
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
    while count < min(slots, values.count), values[count].count <= bytes {
      bytes -= values[count].count
      count += 1
    }
    if count < min(slots, values.count), mark.offset < floor { survey(subject) }
    return count
  }

  private func admit(
    _ count: Int, of submission: Submission, key: IdempotencyKeys.Key?, to subject: Subject
  ) {
    let change = submission.change
    let isWhole = count == change.values.count
    let values = isWhole ? change.values : ValueBatch(change.values.prefix(count))
    let ending =
      subject.settings.kind == .future && count > 0 ? .finished : isWhole ? change.ending : nil
    subject.inFlight.writes += 1
    subject.inFlight.values += count
    subject.inFlight.bytes += values.bytes.count
    subject.inFlight.isEnding = ending != nil
    if !change.isInitial, !subject.wasWritten {
      subject.wasWritten = true
      save(subject, urgently: true)
    }
    if let key { keys.reserve(key) }
    admitted.append(
      Admission(submission: submission, subject: subject, values: values, ending: ending, key: key))
    signal(submission.inbox)
  }
}
