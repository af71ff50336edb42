import Core
import Log

/// Keeps the store in step with what changes in memory first: settings, shedding and expiry.
extension SubjectTable {
  private static let upkeepInterval = Interval.seconds(1)

  /// Has the subject's state stored: by the next commit if urgent, or else within a second.
  func save(_ subject: Subject, urgently: Bool) {
    guard hasRow(subject), subject.row != .due else { return }
    if urgently {
      subject.row = .due
      errands.rows.append(subject)
      signalKeeper()
    } else if subject.row == .saved {
      subject.row = .stale
      staleRows.append(subject)
    }
  }

  /// Has the next commit look up whatever the subject cannot tell from memory.
  func survey(_ subject: Subject, waking: Bool = true) {
    guard !subject.needsSurvey else { return }
    subject.needsSurvey = true
    errands.surveys.append(subject)
    if waking { signalKeeper() }
  }

  func edit(_ change: (inout Edits) -> Void) {
    guard isPersistent else { return }
    change(&errands.edits)
    signalKeeper()
  }

  func add(_ barrier: Barrier) {
    errands.barriers.append(barrier)
    requestUpkeep()
  }

  func requestUpkeep() {
    errands.includesUpkeep = true
    signalKeeper()
  }

  func requestUpkeepIfDue(at now: Instant) {
    guard isPersistent, now >= nextUpkeep else { return }
    nextUpkeep = now + Self.upkeepInterval
    requestUpkeep()
  }

  /// A subject that is not durable has one too, so that its settings and its tombstone outlive it.
  func hasRow(_ subject: Subject) -> Bool {
    isPersistent
      && (subject.settings.isDurable
        || (!subject.name.isPrivate && (subject.isDefined || subject.wasWritten)
          && !transient.contains(subject.name)))
  }

  /// Puts the errands on a commit.
  func load(_ commit: inout Commit) {
    if errands.includesUpkeep {
      for subject in staleRows where subject.row == .stale { save(subject, urgently: true) }
      staleRows = []
      commit.probe = failure?.size ?? 0
    }
    swap(&errands, &carried)
    (commit.edits, commit.includesUpkeep) = (carried.edits, carried.includesUpkeep)
    commit.edits.leaveOut(transient)
    for subject in carried.rows where !subject.isDeleted {
      (subject.row, subject.savedHead) = (.saved, subject.log.head.bytes)
      commit.logs.append(subject.state(at: commit.time))
      commit.backfills[subject.incarnation] = subject.backfill
    }
    for subject in carried.surveys where !subject.isDeleted {
      subject.needsSurvey = false
      for (purpose, threshold) in questions(about: subject) {
        lookups.append(Lookup(subject: subject, purpose: purpose))
        commit.searches.append(subject.search(for: threshold))
      }
    }
    if diskState == .willShed { diskState = .shedding }
  }

  /// Takes in what the store found. It comes before the commit's writes are applied.
  func unload(_ commit: Commit, _ outcome: Commit.Outcome) {
    for subject in carried.rows where !commit.backfills.isEmpty {
      guard let backfill = commit.backfills[subject.incarnation] else { continue }
      subject.storedEnd = backfill.start.offset + backfill.records.count
    }
    for case (let lookup, let found?) in zip(lookups, outcome.lookupResults) {
      switch lookup.purpose {
      case .head: shed(lookup.subject, before: found)
      case .floor: lookup.subject.landmark = found.mark
      }
    }
    if outcome.isProven { failure = nil }
    if outcome.hasBacklog { requestUpkeep() }
  }

  /// Keeps the errands of a failed commit for a later one.
  func takeBack(_ commit: Commit, after error: StoreError) {
    failure = (error, max(1, commit.durableSize, failure?.size ?? 0))
    for subject in carried.rows { save(subject, urgently: true) }
    for subject in carried.surveys { survey(subject) }
    errands.edits.prepend(carried.edits)
    if diskState == .shedding { diskState = .willShed }
  }

  /// It comes after the commit's writes are applied or refused.
  func finishErrands(_ result: Result<Commit.Outcome, StoreError>) {
    let error: StoreError? = if case .failure(let error) = result { error } else { nil }
    for barrier in carried.barriers {
      barrier.inbox.passed.append((barrier, error))
      signal(barrier.inbox)
    }
    for subject in carried.surveys {
      reconsiderParked(of: subject)
      scheduleCheck(of: subject)
    }
    if case .success(let outcome) = result {
      watchDisk(size: outcome.size, isTelling: carried.includesUpkeep)
    }
    if failure == nil, let keeper {
      while let name = owedInitials.popFirst() {
        subjects[name].map { submitInitial(of: $0, from: keeper) }
      }
    }
    if !carried.isEmpty { (carried, lookups) = (Errands(), []) }
  }

  private func questions(about subject: Subject) -> [(Lookup.Purpose, Threshold)] {
    let retained = threshold(of: subject, now: now)
    var questions: [(Lookup.Purpose, Threshold)] = []
    if subject.log.offset(reaching: retained) == nil { questions.append((.head, retained)) }
    if let floor = subject.floor, subject.mark(nearestTo: floor).offset < floor {
      questions.append((.floor, Threshold(offset: floor)))
    }
    return questions
  }

  /// Errands have no client's loop to commit them.
  private func signalKeeper() { keeper.map(signal) }
}
