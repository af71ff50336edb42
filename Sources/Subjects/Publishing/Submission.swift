import Core

/// A change on its way through admission and the store.
///
/// The table reads its constants on any thread. Only the submitting loop touches the rest.
package final class Submission: @unchecked Sendable {
  package typealias Outcome = Result<Receipt, Refusal>

  let change: Change
  let inbox: Inbox

  var completion: ((Outcome) -> Void)?
  var patience: Timer?
  /// Whether it could not be admitted at once.
  package internal(set) var wasParked = false

  init(_ change: consuming Change, from inbox: Inbox, completion: ((Outcome) -> Void)? = nil) {
    self.change = consume change
    self.inbox = inbox
    self.completion = completion
  }

  func complete(_ outcome: Outcome) {
    patience.take()?.cancel()
    completion.take()?(outcome)
  }
}
