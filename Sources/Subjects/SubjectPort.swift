package import Core
package import Log

/// One loop's access to the subjects. It submits that loop's changes, and brings back their outcomes.
///
/// It belongs to its loop, and every completion and wake-up comes back there. Reading, describing
/// and defining subjects each have a type of their own, which the properties give.
package final class SubjectPort {
  package typealias ReservationOutcome = Result<Reservation, Refusal>

  /// Whether a request for room was answered at once.
  package enum ReservationReply {
    case settled(ReservationOutcome)
    /// It waits for room like a publish, and can be withdrawn like one.
    case waiting(Submission)
  }

  /// Stands in for a weak reference, which would slow every strong one to so busy an object.
  private final class Handle {
    unowned var port: SubjectPort?
  }

  private static let sweepInterval = Interval.milliseconds(100)

  package let loop: Loop
  package let hub: SubjectHub
  package let views: LoopViews
  private let inbox: Inbox
  private let handle = Handle()
  private var sweepTimer: Timer?
  /// Ends a commit's wait for more writes.
  private let flushTimer: Timer

  package init(to hub: SubjectHub, on loop: Loop) {
    self.hub = hub
    self.loop = loop
    let port = LoopBound(handle, on: loop)
    inbox = Inbox { port.send { $0.port?.synchronize() } }
    views = LoopViews(on: loop, hub: hub, inbox: inbox)
    flushTimer = Timer(on: loop) { [handle] in handle.port?.synchronize() }
    handle.port = self
    hub.withTable { $0.notifier.add(inbox) }
  }

  deinit { handle.port = nil }

  package var readers: ReaderFactory { ReaderFactory(views: views) }
  package var history: HistoryReader { HistoryReader(archive: views.archive) }
  package var directory: SubjectDirectory { SubjectDirectory(hub: hub) }
  package var editor: SubjectEditor { SubjectEditor(port: self, inbox: inbox) }

  // MARK: - Publishing

  /// Commits a change, and calls `completion` later, once.
  ///
  /// A subject without room makes it wait: for as long as `wait` says, or else without end.
  @discardableResult
  package func submit(
    _ change: consuming Change, wait: Interval? = nil,
    then completion: @escaping (Submission.Outcome) -> Void
  ) -> Submission {
    let submission = Submission(consume change, from: inbox, completion: completion)
    submission.hadToWait = hub.withLog { log, _ in log.submit(submission) }
    if submission.hadToWait || submission.mayWaitLater, let wait {
      submission.timeout = Timer(on: loop) { [self] in withdraw(submission) }
      submission.timeout?.set(after: wait)
    }
    return submission
  }

  /// Has a submission that still waits for room refused.
  package func withdraw(_ submission: Submission) {
    hub.withTable { $0.admissions.withdraw(submission) }
  }

  /// Has a submission admitted even if there is no room for it.
  package func force(_ submission: Submission) { hub.withTable { $0.admissions.force(submission) } }

  /// Asks for room for a change. `completion` is called only after `waiting`, later and once.
  package func reserve(
    for change: Change, then completion: @escaping (ReservationOutcome) -> Void
  ) -> ReservationReply {
    let submission = Submission(change, from: inbox)
    submission.reservation = Submission.PendingReservation()
    let outcome = hub.withTable { table in
      table.admissions.submit(submission)
      submission.reservation?.isAwaited = submission.outcome == nil
      return submission.reservationOutcome
    }
    if let outcome { return .settled(outcome) }
    submission.completion = { [unowned submission] _ in
      if let outcome = submission.reservationOutcome { completion(outcome) }
    }
    return .waiting(submission)
  }

  /// Gives room back, because its values have been submitted or never will be.
  package func release(_ reservations: [Reservation]) {
    guard !reservations.isEmpty else { return }
    hub.withTable { $0.release(reservations) }
  }

  /// From now on only durable writers write. What clients have sent is refused, unless it is being
  /// committed already.
  package func refuseClients() { hub.withTable { $0.admissions.refuseClients() } }

  // MARK: - Storing

  /// Why nothing can be committed, for as long as that lasts.
  package var failure: StoreError? { hub.withLog { log, _ in log.failure } }

  /// Has the next commit store keyed state, all of it or none. `save` tells when that is done.
  package func edit(_ state: [StateEdit]) {
    if !state.isEmpty { hub.withLog { log, _ in log.edit(state) } }
  }

  /// Calls back once all that has been changed or admitted so far is stored, or could not be. What
  /// could not be stays in effect, and is stored when the store works again.
  /// If servers share the commit log, the table then also has every write that any of them had
  /// acknowledged before this call.
  package func save(then completion: @escaping (StoreError?) -> Void) {
    guard hub.isPersistent else { return completion(nil) }
    let barrier = Barrier(from: inbox, completion: completion)
    hub.withLog { log, _ in log.add(barrier) }
  }

  /// Says that the durable readers have taken their places in the stored subjects. What has passed
  /// its retention since it was stored is shed now.
  package func finishRestoring() {
    hub.withTable { table in
      table.retention.isSuspended = false
      for subject in table.catalog.subjects {
        if subject.log.end == 0 { table.admissions.submitInitial(of: subject, from: inbox) }
        table.retention.apply(to: subject)
      }
    }
  }

  // MARK: - Periodic work

  /// Has this loop expire subjects and values. At least one port of a hub must.
  package func startSweeping() {
    sweepTimer = Timer(on: loop) { [handle] in
      guard let port = handle.port else { return }
      port.sweepTimer?.set(after: port.sweep() ? .zero : Self.sweepInterval)
    }
    sweepTimer?.set(after: Self.sweepInterval)
  }

  /// Expires some of what is due. Returns whether there is more.
  package func sweep() -> Bool {
    hub.withLog { log, table in
      table.eviction.makeRoom(forOthers: hub.memory.total)
      log.tick()
      return table.sweep(expiringBy: log.expire)
    }
  }

  /// Commits what has been admitted, then wakes readers and answers publishers.
  ///
  /// It runs once in each pass of the loop however many requests came in, which is what groups commits and writes.
  private func synchronize() {
    hub.withLog { log, _ in log.flush() }?(hub)
    let replies = views.withFreshTable { log, table in
      table.notifier.rearm(inbox)
      flushTimer.cancel()
      switch log.nextFlush {
      case .now: table.notifier.signal(inbox)
      case .at(let deadline): flushTimer.set(at: deadline)
      case nil: break
      }
      return table.notifier.takeReplies(from: inbox)
    }
    for submission in replies.settled { submission.complete() }
    for (barrier, error) in replies.barriers { barrier.completion(error) }
  }
}
