import Core

/// The subjects that went away most recently.
///
/// One id resumes any number of subjects and so cannot list them. This is how a reader that comes
/// back learns that one of them is gone.
struct Graveyard {
  struct Grave {
    let name: Name
    /// A reader that has passed this sequence has missed nothing of the subject.
    let sequence: UInt64
  }

  private static let capacity = 16_384

  private var graves = Deque<Grave>()
  /// The latest sequence of a grave that has been forgotten.
  private var horizon: UInt64 = 0

  mutating func bury(_ subject: Subject, at sequence: UInt64) {
    if graves.count == Self.capacity, let oldest = graves.popFirst() {
      horizon = max(horizon, oldest.sequence)
    }
    graves.append(Grave(name: subject.name, sequence: sequence))
  }

  /// The graves after a sequence, in order, or `nil` if some may have been forgotten.
  func graves(after sequence: UInt64, matching patterns: [NamePattern]) -> [Grave]? {
    guard horizon <= sequence else { return nil }
    return graves.filter { grave in
      grave.sequence > sequence && patterns.contains { $0.matches(grave.name) }
    }
    .sorted { $0.sequence < $1.sequence }
  }
}
