import Core

/// A change on its way through admission and the commit log.
///
/// The submitting loop hands it to the table, which hands it back through that loop's inbox once it
/// has an outcome. In between, only the table writes to it, but for `completion`, `timeout` and
/// `hadToWait`, which are the loop's throughout.
package final class Submission: @unchecked Sendable {
  package typealias Outcome = Result<Receipt, Refusal>

  /// What a submission has that only asks for room.
  final class PendingReservation {
    var granted: Reservation?
    /// Whether the answer goes through the inbox, because the asker did not get one at once.
    var isAwaited = false
  }

  package let change: Change
  package let inbox: Inbox

  var outcome: Outcome?
  var reservation: PendingReservation?
  /// The companions that their subjects did not take.
  package internal(set) var refusedCompanions: [(change: Change, refusal: Refusal)] = []
  /// Whether it is to be cleared rather than admitted. See `AdmissionQueue.awaitRoom`.
  var needsOnlyRoom = false
  /// Set to have it admitted whether or not there is room.
  var ignoresRoom = false
  /// Whether it is in its subject's `WaitingLine`.
  var isWaiting = false

  /// Whether it could not be admitted at once.
  package internal(set) var hadToWait = false
  /// Set by a commit log, as it takes the submission, if that may yet come to wait for room.
  package var mayWaitLater = false
  /// Whether it is to be refused rather than wait.
  var isWithdrawn = false
  var completion: ((Outcome) -> Void)?
  /// Withdraws it when it has waited for room too long.
  var timeout: Timer?

  init(_ change: consuming Change, from inbox: Inbox, completion: ((Outcome) -> Void)? = nil) {
    self.change = consume change
    self.inbox = inbox
    self.completion = completion
  }

  package var isInitialValue: Bool { change.isInitial }

  package var isFromClient: Bool {
    change.durableWrite == nil && !change.subject.isPrivate && !change.isInitial
  }

  var reservationOutcome: Result<Reservation, Refusal>? {
    if case .failure(let refusal) = outcome { return .failure(refusal) }
    return reservation?.granted.map { .success($0) }
  }

  func complete() {
    timeout.take()?.cancel()
    if let outcome { completion.take()?(outcome) }
  }
}
