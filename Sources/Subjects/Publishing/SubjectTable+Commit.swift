import Core
import Log

extension SubjectTable {
  /// It keeps a commit short enough to be waited for at shutdown.
  private static let largestGroup = 32 << 20
  /// While the store fails, errands are tried only with each upkeep.
  var hasWork: Bool {
    !isCommitting
      && (!admitted.isEmpty || (failure == nil ? !errands.isEmpty : errands.includesUpkeep))
  }

  /// Until when the next commit waits for more writes, if it does.
  var gatheringUntil: Instant? { gathering.deadline(for: admitted.count, on: clock) }

  /// Takes what is waiting as the next commit.
  func beginCommit() -> Commit? {
    if let cluster, cluster.agenda.firstNumber != nil { signal(cluster.inbox) }
    guard hasWork, gatheringUntil == nil else { return nil }
    (isCommitting, commitBegan) = (true, clock.now)
    advanceCommitTime()
    var commit = Commit(at: lastCommitTime, lastIncarnation: lastIncarnation)
    // Writes that need no disk go on working when that fails, so errands do not drag them down.
    let keepsApart = failure != nil && !admitted.contains(where: isDurable)
    if !keepsApart || !errands.includesUpkeep {
      takeNextGroup()
      commit.writes = committing.map(write)
    }
    if !errands.isEmpty, !keepsApart || committing.isEmpty { load(&commit) }
    return commit
  }

  /// Makes a committed group visible, all at once, or refuses all of it.
  func end(_ commit: Commit, _ result: Result<Commit.Outcome, StoreError>) {
    switch result {
    case .success(let outcome):
      sequence = outcome.firstSequence - 1
      if isPersistent, commit.storesEvents { storedSequence = sequence + commit.sequenceCount }
      unload(commit, outcome)
      if !commit.writes.isEmpty { metrics.commitTimes.add(clock.now - commitBegan) }
    case .failure(let error):
      metrics.failedCommits += 1
      takeBack(commit, after: error)
    }
    var durable = 0
    for (admission, write) in zip(committing, commit.writes) {
      let subject = admission.subject
      if write.isDurable { durable += 1 }
      subject.inFlight.land(write)
      switch result {
      case .success:
        apply(write, of: admission)
      case .failure(let error):
        subject.inFlight.committing = (0, 0)
        if admission.submission.change.isInitial { owedInitials.insert(subject.name) }
        if let key = admission.submission.key(in: subject) { keys.release(key) }
        settle(admission.submission, .failure(.unavailable(error)))
      }
    }
    for index in committing.indices
    where index == 0 || committing[index].subject !== committing[index - 1].subject {
      reconsiderParked(of: committing[index].subject)
      scheduleCheck(of: committing[index].subject)
    }
    if durable > 0 { gathering.didCommit(durable, whileWaiting: admitted.count, on: clock) }
    let hasDeletion = committing.contains { $0.subject.isDeleted }
    committing.removeAll(keepingCapacity: true)
    if hasDeletion { reconsiderCongested() }
    resubmitThoseAwaitingEndings()
    finishErrands(result)
    isCommitting = false
    if memory > memoryThreshold { relieveMemory() }
    if hasWork, let inbox = admitted.first?.submission.inbox ?? keeper { signal(inbox) }
  }

  /// For a cluster, whose journal has committed the change already. No subject there blocks, so
  /// nothing is ever parked or in flight.
  func commitAtOnce(_ change: Change, to subject: Subject, via scratch: Inbox) -> Submission.Outcome
  {
    let submission = Submission(change, from: scratch)
    _ = decide(submission, on: subject, isFirstInLine: true)
    if let admission = admitted.popLast() {
      let write = write(for: admission)
      subject.inFlight.land(write)
      apply(write, of: admission)
      scheduleCheck(of: subject)
      if memory > memoryThreshold { relieveMemory() }
    }
    scratch.settled.removeAll(keepingCapacity: true)
    return submission.outcome ?? .failure(.full)
  }

  /// Moves what has been admitted to `committing`: all of it, or as much as one commit should take.
  private func takeNextGroup() {
    var size = 0
    let end = admitted.firstIndex { admission in
      size += admission.size + admission.count * Record.storedOverhead
      return size >= Self.largestGroup && !admission.isContinued
    }
    // A barrier promises that everything before it is stored.
    guard let end, errands.barriers.isEmpty else { return swap(&admitted, &committing) }
    committing.append(contentsOf: admitted[...end])
    admitted.removeSubrange(...end)
  }

  private func advanceCommitTime() {
    if let correction = steadyClock.noticeJump(after: lastCommitTime) {
      history = StoreHistory(epochs: history.epochs, clock: steadyClock.history)
      edit { $0.clockCorrections.append(correction) }
      lastCommitTime = correction.since
    }
    lastCommitTime = max(lastCommitTime, now)
  }

  private func isDurable(_ admission: Admission) -> Bool {
    guard isPersistent else { return false }
    if case .deleted = admission.extras.ending { return hasRow(admission.subject) }
    return admission.subject.settings.isDurable
  }

  private func write(for admission: Admission) -> Write {
    let subject = admission.subject
    subject.inFlight.committing.values += admission.count
    subject.inFlight.committing.bytes += admission.size
    // Looking up what this pushes out in the same commit keeps the count of retained values exact.
    if subject.log.start < subject.log.residentStart { survey(subject, waking: false) }
    return Write(
      incarnation: subject.incarnation, tail: subject.log.tail, values: admission.values,
      time: lastCommitTime,
      isDurable: isDurable(admission), extras: admission.extras)
  }

  private func apply(_ write: Write, of admission: Admission) {
    let subject = admission.subject
    var next = sequence + 1
    sequence += write.sequenceCount
    append(write, to: subject, firstSequence: next)
    next += UInt64(write.values.count)
    let ending = write.ending
    if !write.extras.isEmpty {
      for note in write.signals {
        subject.signals.append(StoredSignal(note, offset: subject.log.end, sequence: next))
        next += 1
      }
    }
    if let ending, subject.ending == nil { subject.ending = (ending, sequence) }
    subject.lastUse = write.time
    if !subject.name.isPrivate {
      metrics.published += write.values.count
      metrics.publishedBytes += write.values.bytes.count
    }
    if ending != nil { save(subject, urgently: false) }
    if write.sequenceCount > 0 { notifyReaders(of: subject) }

    let receipt = Receipt(
      position: subject.position(at: subject.log.end, in: history), count: write.values.count,
      didEnd: ending != nil)
    if let digest = write.key?.digest, let key = admission.submission.key(in: subject) {
      keys.commit(key, digest: digest, receipt: receipt, at: write.time)
    }
    settle(admission.submission, .success(receipt))

    guard case .deleted = ending else { return }
    if let tombstone = subject.tombstone(at: sequence) { tombstones.add(tombstone) }
    remove(subject)
  }
}
