import Core
import Log

/// The subjects that have gone: the latest by name, and the others as patterns.
///
/// One id resumes any number of subjects and so cannot list them. This is how a reader that comes
/// back learns that one of them is gone.
struct TombstoneLog {
  private var tombstones = Deque<Tombstone>()
  private var forgotten: FoldedTombstones

  init(_ tombstones: [Tombstone] = [], forgotten: FoldedTombstones = FoldedTombstones()) {
    self.forgotten = forgotten
    for tombstone in tombstones { add(tombstone) }
  }

  mutating func add(_ tombstone: Tombstone) {
    if tombstones.count == Tombstone.capacity, let oldest = tombstones.popFirst() {
      forgotten.add(oldest)
    }
    tombstones.append(tombstone)
  }

  /// Whether a subject of this name may have gone after that sequence.
  func mayHold(_ name: Name, since sequence: UInt64) -> Bool {
    tombstones.reversed().lazy.prefix { $0.deletionSequence > sequence }.contains {
      $0.name == name
    }
      || NamePattern(name.description).map { mayHaveForgotten($0, after: sequence) } == true
  }

  /// Whether a subject that matches, and has no tombstone any more, may have had values after that.
  func mayHaveForgotten(_ pattern: NamePattern, after sequence: UInt64) -> Bool {
    forgotten.mayInclude(pattern, after: sequence)
  }

  /// In the order in which a reader passes them.
  func tombstones(after sequence: UInt64, where isWanted: (Tombstone) -> Bool) -> [Tombstone] {
    tombstones.reversed().prefix { $0.deletionSequence > sequence }.filter(isWanted).reversed()
      .sorted { $0.sequence < $1.sequence }
  }
}

extension TombstoneLog: Packable {
  /// A snapshot of journal format 1 begins with the latest death that it has forgotten.
  private static let marksPatterns = UInt64.max

  init(from unpacker: inout Unpacker) throws {
    let first = try unpacker.number()
    let forgotten: FoldedTombstones =
      first == Self.marksPatterns ? try unpacker.take() : FoldedTombstones(anyNameUpTo: first)
    self.init(try unpacker.take(), forgotten: forgotten)
  }

  func pack(into packer: inout Packer) {
    packer.put(Self.marksPatterns, forgotten, Array(tombstones))
  }
}
