import Core

/// A change on its way through admission and the store.
///
/// The table reads its constants on any thread. Only the submitting loop touches the rest.
package final class Submission: @unchecked Sendable {
  package typealias Outcome = Result<Receipt, Refusal>

  let change: Change
  let inbox: Inbox
  /// Stands for the values in the record of an idempotency key.
  let digest: Int

  var completion: ((Outcome) -> Void)?
  var patience: Timer?

  init(_ change: Change, from inbox: Inbox, completion: ((Outcome) -> Void)? = nil) {
    self.change = change
    self.inbox = inbox
    self.digest = change.idempotencyKey == nil ? 0 : Self.digest(of: change.values)
    self.completion = completion
  }

  func complete(_ outcome: Outcome) {
    patience.take()?.cancel()
    completion.take()?(outcome)
  }

  private static func digest(of values: ValueBatch) -> Int {
    var hasher = Hasher()
    for value in values {
      hasher.combine(value.count)
      value.withUnsafeBytes { hasher.combine(bytes: $0) }
    }
    return hasher.finalize()
  }
}
