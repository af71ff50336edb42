import Core
import Log

/// The subjects that went away most recently.
///
/// One id resumes any number of subjects and so cannot list them. This is how a reader that comes
/// back learns that one of them is gone.
struct Graveyard {
  struct Grave {
    let name: Name
    /// A reader that has passed this sequence has missed nothing of the subject.
    let sequence: UInt64
    /// The store's sequence when it went. A reader that began later never knew it.
    let death: UInt64
  }

  private static let capacity = 16_384

  private var graves = Deque<Grave>()
  /// The latest death that has been forgotten.
  private var horizon: UInt64 = 0

  mutating func bury(_ subject: Subject, at death: UInt64) {
    guard subject.wasWritten, !subject.name.isPrivate else { return }
    if graves.count == Self.capacity, let oldest = graves.popFirst() { horizon = oldest.death }
    let last = subject.ending?.sequence ?? subject.log.sequence(before: subject.log.end)
    graves.append(Grave(name: subject.name, sequence: last, death: death))
  }

  /// The graves that a reader has yet to pass, in order, or `nil` if some may have been forgotten.
  func graves(after position: MergedPosition, matching patterns: [NamePattern]) -> [Grave]? {
    let began = position.backlog?.began ?? 0
    guard horizon <= max(position.passed, began) else { return nil }
    return graves.filter { grave in
      grave.sequence > position.passed && grave.death > began
        && patterns.contains { $0.matches(grave.name) }
    }
    .sorted { $0.sequence < $1.sequence }
  }
}
