package import Core
package import Log

/// Why something asked of a subject did not happen.
package enum Refusal: Error, Hashable {
  case notFound
  case completed
  /// A `block` subject had no room within the time allowed.
  case full
  /// A `block` subject could never hold this much at once.
  case neverFits(Retention)
  /// The idempotency key was used with other values.
  case keyReused
  case tooManySubjects
  case tooManyKeys
  case unavailable(StoreError)
}
