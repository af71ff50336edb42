package import Core
package import Log

/// Takes submissions, and refuses them, makes them wait, or admits them to the next commit.
///
/// What is admitted counts as part of its subject from then on, so the commit cannot be refused for
/// lack of room. A commit log takes the admitted ones with `takeAdmitted`, and reports on each.
package final class AdmissionQueue {
  /// Oldest first.
  package private(set) var admitted: [Admission] = []
  /// Oldest first.
  private var cleared: [Clearance] = []
  /// Submissions whose companions go to a subject that is about to end, or may be.
  private var awaitingEndings: [Submission] = []
  /// Set at shutdown, once there is no time left to store what clients send.
  private var refusesClients = false

  private let rules: AdmissionRules
  private let room: RoomPolicy
  private let notifier: Notifier
  private let catalog: SubjectCatalog
  private let keys: IdempotencyKeys
  private let holds: HoldRegistry
  private let lifecycle: SubjectLifecycle
  private let delegate: any SubjectTableDelegate

  init(
    rules: AdmissionRules, room: RoomPolicy, notifier: Notifier, catalog: SubjectCatalog,
    keys: IdempotencyKeys, holds: HoldRegistry, lifecycle: SubjectLifecycle,
    delegate: any SubjectTableDelegate
  ) {
    self.rules = rules
    self.room = room
    self.notifier = notifier
    self.catalog = catalog
    self.keys = keys
    self.holds = holds
    self.lifecycle = lifecycle
    self.delegate = delegate
  }

  // MARK: - Submitting

  /// Admits or settles a submission, or makes it wait. Returns whether it waits.
  @discardableResult
  package func submit(_ submission: Submission) -> Bool {
    do throws(Refusal) {
      try requireOpen(to: submission)
      if submission.needsOnlyRoom, catalog[submission.change.subject] == nil {
        clear(submission)
        return false
      }
      let subject = try subject(for: submission.change)
      if decide(submission, at: subject, isFirstInLine: subject.waiters.isEmpty) { return false }
      subject.waiters.append(submission, mayOvertake: mayOvertake(submission, at: subject))
      return true
    } catch {
      notifier.settle(submission, .failure(error))
      return false
    }
  }

  /// Has a submission wait for room as in `submit`, and then leaves it to `takeCleared`.
  ///
  /// This is for a commit log that admits a change only after ordering it among those of other
  /// servers. This table may be behind those, so it refuses nothing on its own account.
  @discardableResult
  package func awaitRoom(for submission: Submission) -> Bool {
    submission.needsOnlyRoom = true
    guard submit(submission) else { return false }
    // Its time ran out while it had room, which it has since lost.
    if submission.isWithdrawn { withdraw(submission) }
    return true
  }

  package func takeCleared() -> [Clearance] {
    defer { cleared = [] }
    return cleared
  }

  /// Publishes a `currentValue` subject's `initial`, if it has one, with nobody waiting for that.
  package func submitInitial(of subject: Subject, from inbox: Inbox) {
    guard let initial = Change(initialValueOf: subject.name, subject.settings) else { return }
    submit(Submission(initial, from: inbox))
  }

  private func requireOpen(to submission: Submission) throws(Refusal) {
    if refusesClients, submission.isFromClient { throw .shuttingDown }
  }

  /// Refuses a submission that waits at a subject which can run out of room.
  func withdraw(_ submission: Submission) {
    submission.isWithdrawn = true
    guard submission.isWaiting, let subject = catalog[submission.change.subject],
      subject.settings.whenFull.blocks || holds.hasWaiters(at: subject)
    else { return }
    subject.waiters.remove(submission)
    // A request with the same idempotency key may have been committed while this one waited.
    if !decide(submission, at: subject, isFirstInLine: false) {
      let reader = subject.settings.whenFull.blocks ? nil : holds.blocker(of: subject)
      notifier.settle(submission, .failure(reader.map(Refusal.heldBack) ?? .full))
    }
    reconsiderWaiters(at: subject)
  }

  /// Ends a submission's wait for room by admitting it all the same.
  func force(_ submission: Submission) {
    submission.ignoresRoom = true
    guard submission.isWaiting, let subject = catalog[submission.change.subject] else { return }
    subject.waiters.letOvertake(submission)
    reconsiderWaiters(at: subject)
  }

  /// Counts values as in flight, whether or not there is room for them.
  package func reserve(_ values: ValueBatch, in subject: Subject) -> Reservation {
    subject.inFlight.volume.add(Volume(values))
    return Reservation(of: Volume(values), in: subject)
  }

  /// Gives back reserved room.
  func release(_ volume: Volume, in subject: Subject) {
    subject.inFlight.volume.remove(volume)
    reconsiderWaiters(at: subject)
  }

  /// Refuses what clients have sent and is not being committed yet, and all that they send from now.
  func refuseClients() {
    refusesClients = true
    let refused = admitted.filter(\.isRevocable)
    admitted.removeAll(where: \.isRevocable)
    for admission in refused { refuse(admission, because: .shuttingDown) }
    for admission in refused { reconsiderWaiters(at: admission.subject) }
    resubmitThoseAwaitingEndings()
  }

  // MARK: - Committing

  /// Moves the oldest admissions to `group`, which must be empty: all of them, or those that reach
  /// `size` in a store. It never parts a write from its companions.
  package func takeAdmitted(into group: inout [Admission], upTo size: Int) {
    var total = 0
    let last = admitted.firstIndex { admission in
      total += admission.volume.bytes + admission.volume.values * Record.storedOverhead
      return total >= size && !admission.mustCommitWithNext
    }
    guard let last else { return swap(&admitted, &group) }
    group.append(contentsOf: admitted[...last])
    admitted.removeSubrange(...last)
  }

  /// Applies an admission that has been committed, and answers its submitter.
  package func complete(_ admission: Admission, as write: Write, by writer: WriteApplier) {
    admission.subject.inFlight.remove(admission)
    notifier.settle(admission.submission, .success(writer.apply(write, to: admission.subject)))
  }

  /// Takes back an admission that was not committed, and answers its submitter.
  package func refuse(_ admission: Admission, because refusal: Refusal) {
    admission.subject.inFlight.remove(admission)
    if let key = admission.submission.change.key(in: admission.subject) { keys.release(key) }
    notifier.settle(admission.submission, .failure(refusal))
  }

  // MARK: - Waiting

  /// Decides again on those that wait at a subject, now that it has changed.
  package func reconsiderWaiters(at subject: Subject) {
    guard !subject.waiters.isEmpty else { return }
    if subject.isDeleted || refusesClients { resubmitWaiters(at: subject) }
    while let first = subject.waiters.first, decide(first, at: subject, isFirstInLine: true) {
      subject.waiters.remove(first)
    }
    for submission in subject.waiters.overtaking
    where submission !== subject.waiters.first
      && decide(submission, at: subject, isFirstInLine: false)
    {
      subject.waiters.remove(submission)
    }
  }

  /// Decides again on all that wait for the room which holds take, in whichever subject.
  package func reconsiderHeldBack() {
    for subject in holds.takeCongested() { reconsiderWaiters(at: subject) }
  }

  /// Submits again what was put off until a commit had settled the endings that were in it.
  package func resubmitThoseAwaitingEndings() {
    guard !awaitingEndings.isEmpty else { return }
    let waiting = awaitingEndings
    awaitingEndings = []
    for submission in waiting { submit(submission) }
  }

  /// Those at a deleted subject go to its next incarnation, and at shutdown clients are refused.
  private func resubmitWaiters(at subject: Subject) {
    for submission in subject.waiters.all where subject.isDeleted || submission.isFromClient {
      subject.waiters.remove(submission)
      submit(submission)
    }
  }

  /// Whether a waiting submission may be settled while others before it still wait. That is one
  /// that needs no room, one that only waits for an earlier request with its idempotency key, or
  /// one whose wait may become circular.
  private func mayOvertake(_ submission: Submission, at subject: Subject) -> Bool {
    let change = submission.change
    return change.values.isEmpty || change.isInitial || change.durableWrite != nil
      || submission.ignoresRoom || change.key(in: subject).flatMap { keys[$0] } != nil
  }

  // MARK: - Deciding

  /// Creates the subject only for a change that it will take, since a refusal changes nothing.
  private func subject(for change: Change) throws(Refusal) -> Subject {
    if let subject = catalog.subject(publishedTo: change.subject) { return subject }
    guard change.extras.ending != .deleted, !change.isInitial, !change.subject.isPrivate else {
      throw .notFound
    }
    try catalog.requireSignature(of: change)
    let settings = catalog.defaultSettings(for: change.subject)
    try AdmissionRules.requireFit(of: change, in: settings)
    try keys.requireRoom(for: change, in: nil)
    try catalog.requireRoom(for: 1)
    return lifecycle.create(change.subject, with: settings)
  }

  /// Returns `false` if the submission has to wait.
  private func decide(_ submission: Submission, at subject: Subject, isFirstInLine: Bool) -> Bool {
    if submission.needsOnlyRoom {
      return findRoom(for: submission, at: subject, isFirstInLine: isFirstInLine)
    }
    do throws(Refusal) {
      try catalog.requireSignature(of: submission.change)
      try keys.requireRoom(for: submission.change, in: subject)
      switch try rules.verdict(on: submission.change, for: subject, after: subject.inFlight) {
      case .answer(let receipt):
        notifier.settle(submission, .success(receipt))
      case .take(let wanted):
        let count = room.admissibleCount(
          of: submission, wanting: wanted, in: subject, isFirstInLine: isFirstInLine)
        guard let count else { fallthrough }
        take(count, of: submission, into: subject)
      case .wait:
        holds.noteWait(at: subject)
        return false
      }
    } catch {
      notifier.settle(submission, .failure(error))
    }
    return true
  }

  /// Returns `false` if the submission has to wait.
  private func findRoom(for submission: Submission, at subject: Subject, isFirstInLine: Bool)
    -> Bool
  {
    let values = submission.change.values
    // What looks like a repeat or a mistake from here needs no room to be told so.
    guard subject.hasBounds || subject.holds != nil,
      case .take(let wanted) = try? rules.verdict(
        on: submission.change, for: subject, after: InFlight())
    else {
      clear(submission)
      return true
    }
    let count = room.admissibleCount(
      of: submission, wanting: wanted, in: subject, isFirstInLine: isFirstInLine)
    guard let count else {
      holds.noteWait(at: subject)
      return false
    }
    let part = count < wanted ? values.part(at: 0..<count) : values
    clear(submission, count: part.count, reserving: reserve(part, in: subject))
    return true
  }

  private func clear(
    _ submission: Submission, count: Int? = nil, reserving reservation: Reservation? = nil
  ) {
    cleared.append(
      Clearance(
        submission: submission, count: count ?? submission.change.values.count,
        reservation: reservation))
    notifier.signal(submission.inbox)
  }

  private func take(_ count: Int, of submission: Submission, into subject: Subject) {
    if let reservation = submission.reservation {
      reservation.granted = reserve(submission.change.values, in: subject)
      return notifier.settle(submission, .success(rules.emptyReceipt(from: subject)))
    }
    if let companions = submission.change.durableWrite?.companions {
      // The outcome of an ending decides whether its subject takes a companion's values.
      if companions.contains(where: { catalog[$0.change.subject]?.inFlight.isEnding == true }) {
        return awaitingEndings.append(submission)
      }
      for companion in companions {
        do { try admit(companion, from: submission.inbox) } catch {
          submission.refusedCompanions.append((companion.change, error))
        }
      }
    }
    admit(Admission(of: count, from: submission, to: subject))
  }

  private func admit(_ companion: DurableWrite.Companion, from inbox: Inbox) throws(Refusal) {
    let change = companion.change
    let subject = try subject(for: companion)
    let hasEnded = subject.ending != nil || subject.inFlight.isEnding
    guard !hasEnded || change.extras.ending == .deleted else { throw .completed }
    let count = subject.settings.kind.isFuture ? min(1, change.values.count) : change.values.count
    admit(
      Admission(
        of: count, from: Submission(change, from: inbox), to: subject, mustCommitWithNext: true))
    if count < change.values.count { throw .completed }
  }

  private func subject(for companion: DurableWrite.Companion) throws(Refusal) -> Subject {
    let name = companion.change.subject
    if let subject = catalog[name] { return subject }
    guard companion.change.extras.ending != .deleted else { throw .notFound }
    if !name.isPrivate { try catalog.requireRoom(for: 1) }
    let settings = companion.settingsIfNew ?? catalog.defaultSettings(for: name)
    let subject = lifecycle.create(name, with: settings)
    if companion.settingsIfNew != nil { lifecycle.define(subject, as: settings) }
    return subject
  }

  private func admit(_ admission: Admission) {
    let submission = admission.submission
    admission.subject.inFlight.add(admission)
    lifecycle.noteWrite(of: submission.change, to: admission.subject)
    if let key = submission.change.key(in: admission.subject) { keys.reserve(key) }
    admitted.append(admission)
    delegate.didAdmit(submission, waiting: admitted.count)
  }
}
