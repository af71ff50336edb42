import Core

/// A submission for which its subject has room, and on which nothing else has been decided.
package struct Clearance {
  package let submission: Submission
  /// How many of its values there is room for. That is all of them, unless the change is divisible.
  package let count: Int
  /// Keeps that room from others. Whoever takes the clearance releases it.
  package let reservation: Reservation?
}
