package import Core
package import Log

/// Why something asked of a subject did not happen.
package enum Refusal: Error, Hashable {
  case notFound
  case completed
  /// A `block` subject had no room within the time allowed.
  case full
  /// The room for held values was used up for all the time allowed. It names the slowest reader.
  case heldBack(by: Name)
  /// A `block` subject could never hold this much at once.
  case neverFits(Retention)
  /// The idempotency key was used with other values.
  case keyReused
  /// It is larger than the commit log takes at once.
  case overMessage(limit: Int)
  /// Another writer has changed the version that it was checked against, or its `Fence` is of an
  /// earlier term.
  case outdated
  /// A `DefinitionCondition` did not hold.
  case conditionFailed
  /// The subject has `verify`, and no signature was checked.
  case needsSignature
  case tooManySubjects
  case tooManyKeys
  case unavailable(StoreError)
  /// The server is stopping, and had no time left to store it.
  case shuttingDown

  /// Whether it waited for room in vain.
  package var isForLackOfRoom: Bool {
    switch self {
    case .full, .heldBack: true
    default: false
    }
  }
}
