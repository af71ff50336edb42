import Core

/// Room in a subject for values that a durable writer is going to commit. Until it is released, it
/// counts as if they were in flight.
package struct Reservation {
  let subject: Guarded<Subject>
  private(set) var volume: Volume
  /// Whether the subject takes nothing after these values, as a `future` does not.
  package let isLast: Bool

  init(of volume: Volume, in subject: Subject) {
    self.subject = Guarded(subject)
    self.volume = volume
    isLast = subject.settings.kind.isFuture
  }

  /// Adds another to this one, if both are in one subject.
  package mutating func absorb(_ other: Self) -> Bool {
    guard other.subject.id == subject.id else { return false }
    volume.add(other.volume)
    return true
  }
}
