import Core
import Log

/// A change on its way through admission and the store.
///
/// The table reads its constants on any thread, through this object, since a change is dear to copy.
/// Only the submitting loop touches the rest.
package final class Submission: @unchecked Sendable {
  package typealias Outcome = Result<Receipt, Refusal>

  /// What a submission has that only asks for room.
  final class PendingReservation {
    var granted: Reservation?
    /// Whether the answer goes through the inbox, because the asker did not get one at once.
    var isAwaited = false
  }

  let change: Change
  let inbox: Inbox

  /// The table sets it once, and then hands the submission back through the inbox.
  var outcome: Outcome?
  var completion: ((Outcome) -> Void)?
  var patience: Timer?
  /// Whether it could not be admitted at once.
  package internal(set) var wasParked = false
  // These three are guarded by the hub's lock until the submission is handed back.
  var reservation: PendingReservation?
  /// Set to have it admitted whether or not there is room.
  var ignoresRoom = false
  /// The companions that their subjects did not take.
  package internal(set) var refusedCompanions: [(change: Change, refusal: Refusal)] = []

  init(_ change: consuming Change, from inbox: Inbox, completion: ((Outcome) -> Void)? = nil) {
    self.change = consume change
    self.inbox = inbox
    self.completion = completion
  }

  var isFromClient: Bool { change.run == nil && !change.subject.isPrivate && !change.isInitial }

  func key(in subject: Subject) -> IdempotencyKeys.Key? {
    guard !change.extras.isEmpty else { return nil }
    return change.extras.key.map {
      IdempotencyKeys.Key(incarnation: subject.incarnation, text: $0.text)
    }
  }

  func complete() {
    patience.take()?.cancel()
    if let outcome { completion.take()?(outcome) }
  }
}
