package import Core
import Log

/// When each subject next needs a check: for its expiry, for the age of its values, or for a reader
/// that has stalled. A check that comes early does no harm, so a deadline is only ever made earlier.
package final class DeadlineQueue {
  /// A busy subject always has a value that is about to be too old, so its checks are spaced out.
  private static let ageCheckSpacing = Interval.seconds(1)

  private var checks = Heap<Timestamp, Subject>()
  private let linger: Interval
  private let stallTimeout: Interval
  private let sequencer: Sequencer

  init(options: SubjectTable.Options, sequencer: Sequencer) {
    linger = options.linger
    stallTimeout = options.limits.stallTimeout
    self.sequencer = sequencer
  }

  /// Makes the subject's next check earlier, if its state now calls for that.
  package func schedule(_ subject: Subject) {
    guard !subject.isDeleted else { return }
    let scheduled = checks.key(of: subject) ?? .never
    var due = min(expiry(of: subject), stallDeadline(of: subject))
    if let age = subject.settings.retention.age, subject.log.count > subject.valuesHandedOut,
      let oldest = subject.log.oldest, oldest.time + age < scheduled
    {
      due = min(due, max(oldest.time + age, sequencer.now + min(age, Self.ageCheckSpacing)))
    }
    if due < scheduled { checks.set(subject, key: due) }
  }

  /// Replaces the subject's next check.
  package func check(_ subject: Subject, after delay: Interval) {
    checks.set(subject, key: sequencer.now + delay)
  }

  func remove(_ subject: Subject) { checks.remove(subject) }

  func popFirst(dueBy now: Timestamp) -> Subject? {
    guard let (due, subject) = checks.first, due <= now else { return nil }
    checks.remove(subject)
    return subject
  }

  func expiry(of subject: Subject) -> Timestamp {
    let isInUse = subject.hasReaders || subject.holds != nil || subject.inFlight.writes > 0
    return isInUse ? .never : subject.expiry(lingering: linger)
  }

  /// Starts the stall timeout for the slowest reader of a subject that has no room for a publish.
  func startStallTimeout(in subject: Subject) {
    guard let floor = subject.floor, floor < subject.log.end, subject.readers.heldUp?.floor != floor
    else { return }
    subject.readers.heldUp = (sequencer.now, floor)
    schedule(subject)
  }

  /// Fails the readers that have not moved within the stall timeout. Returns whether there are any.
  func failStalledReaders(of subject: Subject, at now: Timestamp) -> Bool {
    guard stallDeadline(of: subject) <= now, let (_, floor) = subject.readers.heldUp.take(),
      floor == subject.floor
    else { return false }
    subject.readers.overflowBefore = floor + 1
    return true
  }

  private func stallDeadline(of subject: Subject) -> Timestamp {
    subject.readers.heldUp.map { $0.since + stallTimeout } ?? .never
  }
}
