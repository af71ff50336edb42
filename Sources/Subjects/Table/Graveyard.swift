import Core
import Log

/// The subjects that have gone: the latest by name, and the others as patterns.
///
/// One id resumes any number of subjects and so cannot list them. This is how a reader that comes
/// back learns that one of them is gone.
struct Graveyard {
  private var graves = Deque<Grave>()
  private var forgotten: ForgottenGraves

  init(_ graves: [Grave] = [], forgotten: ForgottenGraves = ForgottenGraves()) {
    self.forgotten = forgotten
    for grave in graves { add(grave) }
  }

  mutating func add(_ grave: Grave) {
    if graves.count == Grave.capacity, let oldest = graves.popFirst() { forgotten.add(oldest) }
    graves.append(grave)
  }

  /// Whether a subject of this name may have gone after that sequence.
  func mayHold(_ name: Name, since sequence: UInt64) -> Bool {
    graves.reversed().lazy.prefix { $0.death > sequence }.contains { $0.name == name }
      || NamePattern(name.description).map { mayHaveForgotten($0, after: sequence) } == true
  }

  /// Whether a subject that matches, and has no grave any more, may have had values after that.
  func mayHaveForgotten(_ pattern: NamePattern, after sequence: UInt64) -> Bool {
    forgotten.mayInclude(pattern, after: sequence)
  }

  /// In the order in which a reader passes them.
  func graves(after sequence: UInt64, where isWanted: (Grave) -> Bool) -> [Grave] {
    graves.reversed().prefix { $0.death > sequence }.filter(isWanted).reversed()
      .sorted { $0.sequence < $1.sequence }
  }
}

extension Graveyard: Packable {
  /// A snapshot of journal format 1 begins with the latest death that it has forgotten.
  private static let marksPatterns = UInt64.max

  init(from unpacker: inout Unpacker) throws {
    let first = try unpacker.number()
    let forgotten: ForgottenGraves =
      first == Self.marksPatterns ? try unpacker.take() : ForgottenGraves(anyNameUpTo: first)
    self.init(try unpacker.take(), forgotten: forgotten)
  }

  func pack(into packer: inout Packer) { packer.put(Self.marksPatterns, forgotten, Array(graves)) }
}
