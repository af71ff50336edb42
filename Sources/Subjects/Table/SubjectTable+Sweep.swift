import Core
import Log

extension SubjectTable {
  /// Keeps the lock short when many subjects are due at once.
  private static let checksPerSweep = 512
  /// A busy subject always has a value that is about to be too old, so its checks are spaced out.
  private static let ageCheckSpacing = Interval.seconds(1)
  /// A cluster goes by the journal's clock, by which a subject may not have expired yet.
  private static let proposalSpacing = Interval.seconds(2)

  /// Expires idle subjects, sheds old values and fails stalled readers. Returns whether more is due.
  func sweep() -> Bool {
    let now = self.now
    if cluster == nil { keys.removeExpired(at: now) }
    requestUpkeepIfDue(at: clock.now)
    for _ in 0..<Self.checksPerSweep {
      guard let (due, subject) = checks.first, due <= now else { return false }
      checks.remove(subject)
      check(subject, at: now)
    }
    return true
  }

  /// Brings the subject's next check forward if need be. A check that comes early does no harm.
  func scheduleCheck(of subject: Subject) {
    guard !subject.isDeleted else { return }
    var due = min(expiry(of: subject), endOfPatience(with: subject))
    if let age = subject.settings.retention.age, subject.log.count > subject.valuesHandedOut,
      let first = subject.log.oldest
    {
      let oldest = first.time + age
      if oldest < checks.key(of: subject) ?? .never {
        due = min(due, max(oldest, now + min(age, Self.ageCheckSpacing)))
      }
    }
    if due < checks.key(of: subject) ?? .never { checks.set(subject, key: due) }
  }

  /// Starts the clock on the slowest reader of a subject that has no room for a publish.
  func noteHoldUp(of subject: Subject) {
    guard let floor = subject.floor, floor < subject.log.end, subject.heldUp?.floor != floor else {
      return
    }
    subject.heldUp = (now, floor)
    scheduleCheck(of: subject)
  }

  private func check(_ subject: Subject, at now: Timestamp) {
    if subject.isDeleted { return shed(subject, before: subject.log.end) }
    if expiry(of: subject) <= now {
      if cluster != nil, subject.isBorn {
        propose(.expire(subject.name, linger: linger))
        return checks.set(subject, key: now + Self.proposalSpacing)
      }
      forget(incarnation: subject.incarnation, leaving: subject.tombstone(at: sequence))
      return remove(subject)
    }
    if endOfPatience(with: subject) <= now, let (_, floor) = subject.heldUp.take(),
      floor == subject.floor
    {
      subject.overflowBefore = floor + 1
      notifyReaders(of: subject)
    }
    applyRetention(to: subject)
  }

  private func expiry(of subject: Subject) -> Timestamp {
    subject.views.isEmpty && subject.holds == nil && subject.inFlight.writes == 0
      ? subject.expiry(lingering: linger) : .never
  }

  private func endOfPatience(with subject: Subject) -> Timestamp {
    subject.heldUp.map { $0.since + limits.stallTimeout } ?? .never
  }
}
