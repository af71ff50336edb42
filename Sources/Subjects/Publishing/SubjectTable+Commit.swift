import Core
import Log

extension SubjectTable {
  var canCommit: Bool { committing.isEmpty && !admitted.isEmpty }

  /// Takes everything admitted so far as the next group for the store.
  func beginCommit() -> [Write]? {
    guard canCommit else { return nil }
    swap(&admitted, &committing)
    lastCommitTime = max(lastCommitTime, clock.date)
    for admission in committing {
      admission.subject.inFlight.nextOffset = admission.subject.log.end
    }
    return committing.map { admission in
      let subject = admission.subject
      defer { subject.inFlight.nextOffset += admission.values.count }
      return Write(
        life: subject.life, offset: subject.inFlight.nextOffset, values: admission.values,
        note: admission.submission.change.note,
        ending: admission.ending, time: lastCommitTime, hops: admission.submission.change.hops,
        isDurable: subject.settings.isDurable)
    }
  }

  /// Makes a committed group visible, all at once, or refuses all of it.
  func endCommit(of writes: [Write], _ result: Result<UInt64, StoreError>) {
    if case .success(let first) = result { sequence = first - 1 }
    for (admission, write) in zip(committing, writes) {
      let subject = admission.subject
      subject.inFlight.writes -= 1
      subject.inFlight.values -= write.values.count
      subject.inFlight.bytes -= write.values.bytes.count
      if write.ending != nil { subject.inFlight.isEnding = false }
      switch result {
      case .success:
        apply(write, of: admission)
      case .failure(let error):
        if let key = admission.key { keys.release(key) }
        settle(admission.submission, .failure(.unavailable(error)))
      }
    }
    for admission in committing {
      reconsiderParked(of: admission.subject)
      scheduleCheck(of: admission.subject)
    }
    committing.removeAll(keepingCapacity: true)
    if memory > memoryThreshold { relieveMemory() }
    if let next = admitted.first { signal(next.submission.inbox) }
  }

  private func apply(_ write: Write, of admission: Admission) {
    let (subject, submission) = (admission.subject, admission.submission)
    let firstSequence = sequence + 1
    sequence += write.sequenceCount
    append(write, to: subject, firstSequence: firstSequence)
    if let note = write.note {
      let sequence = firstSequence + UInt64(write.values.count)
      subject.notes.append(Notes.Entry(note: note, offset: subject.log.end, sequence: sequence))
    }
    if let ending = write.ending, subject.ending == nil { subject.ending = (ending, sequence) }
    if !submission.change.isInitial { subject.wasWritten = true }
    subject.lastUse = write.time
    notifyReaders(of: subject)

    let receipt = Receipt(
      position: subject.position(at: subject.log.end, in: epoch), count: write.values.count,
      didEnd: write.ending != nil)
    if let key = admission.key, let digest = submission.change.idempotencyKey?.digest {
      keys.commit(key, digest: digest, receipt: receipt, at: write.time)
    }
    settle(submission, .success(receipt))

    if write.ending == .deleted { remove(subject) }
  }
}
