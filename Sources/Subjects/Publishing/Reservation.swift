import Core
import Log

/// Room in a subject for values that a run is going to commit. It counts as theirs in flight.
package struct Reservation {
  let subject: Subject
  private(set) var values: Int
  private(set) var bytes: Int
  /// Whether the subject takes nothing after these values, as a `future` does not.
  package let isLast: Bool

  /// Adds another to this one, if both are in one subject.
  package mutating func absorb(_ other: Self) -> Bool {
    guard other.subject === subject else { return false }
    values += other.values
    bytes += other.bytes
    return true
  }
}

extension SubjectPort {
  package typealias ReservationOutcome = Result<Reservation, Refusal>

  package enum ReservationReply {
    case settled(ReservationOutcome)
    /// It waits for room like a publish, and can be withdrawn like one.
    case waiting(Submission)
  }

  /// Asks for room for a change. `completion` is called only after `waiting`, later and once.
  package func reserve(
    for change: Change, then completion: @escaping (ReservationOutcome) -> Void
  ) -> ReservationReply {
    let submission = Submission(change, from: inbox)
    submission.reservation = Submission.PendingReservation()
    if let outcome = hub.withTable({ $0.reserve(submission) }) { return .settled(outcome) }
    submission.completion = { [unowned submission] _ in
      if let outcome = submission.reservationOutcome { completion(outcome) }
    }
    return .waiting(submission)
  }

  /// Gives room back, because its values have been submitted or never will be.
  package func release(_ reservations: [Reservation]) {
    guard !reservations.isEmpty else { return }
    hub.withTable { table in
      for reservation in reservations { table.release(reservation) }
    }
  }
}

extension SubjectTable {
  /// Returns `nil` if the submission has to wait.
  fileprivate func reserve(_ submission: Submission) -> SubjectPort.ReservationOutcome? {
    submitHere(submission)
    submission.reservation?.isAwaited = submission.outcome == nil
    return submission.reservationOutcome
  }

  func grant(_ submission: Submission, in subject: Subject) {
    // Nothing waits for room in a cluster, where all nodes' subjects have to stay alike.
    let values = cluster == nil ? submission.change.values : ValueBatch()
    subject.inFlight.values += values.count
    subject.inFlight.bytes += values.bytes.count
    submission.reservation?.granted = Reservation(
      subject: subject, values: values.count, bytes: values.bytes.count,
      isLast: subject.settings.kind.isFuture)
    let position = subject.position(at: subject.log.end, in: history)
    settle(submission, .success(Receipt(position: position, count: 0, didEnd: false)))
  }

  fileprivate func release(_ reservation: Reservation) {
    reservation.subject.inFlight.values -= reservation.values
    reservation.subject.inFlight.bytes -= reservation.bytes
    reconsiderParked(of: reservation.subject)
  }
}

extension Submission {
  fileprivate var reservationOutcome: SubjectPort.ReservationOutcome? {
    if case .failure(let refusal) = outcome { return .failure(refusal) }
    return reservation?.granted.map { .success($0) }
  }
}
