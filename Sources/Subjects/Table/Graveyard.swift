import Core
import Log

/// The subjects that went away most recently.
///
/// One id resumes any number of subjects and so cannot list them. This is how a reader that comes
/// back learns that one of them is gone.
struct Graveyard {
  private var graves = Deque<Grave>()
  /// The latest death that has been forgotten.
  private var horizon: UInt64 = 0

  mutating func add(_ grave: Grave) {
    if graves.count == Grave.capacity, let oldest = graves.popFirst() { horizon = oldest.death }
    graves.append(grave)
  }

  /// Whether a subject of this name may have gone after that sequence.
  func mayHold(_ name: Name, since sequence: UInt64) -> Bool {
    horizon > sequence
      || graves.reversed().lazy.prefix { $0.death > sequence }.contains { $0.name == name }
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

extension Graveyard: Packable {
  init(from unpacker: inout Unpacker) throws {
    horizon = try unpacker.take()
    for grave in try unpacker.take([Grave].self) { graves.append(grave) }
  }

  func pack(into packer: inout Packer) { packer.put(horizon, Array(graves)) }
}
