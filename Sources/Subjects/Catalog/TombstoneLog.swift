package import Core
package import Log

/// The subjects that have gone: the latest by name, and the others as patterns.
///
/// One id resumes any number of subjects and so cannot list them. This is how a reader that comes
/// back learns that one of them is gone.
package struct TombstoneLog {
  /// Oldest first.
  package private(set) var tombstones = Deque<Tombstone>()
  package private(set) var forgotten: FoldedTombstones

  package init(_ tombstones: [Tombstone] = [], forgotten: FoldedTombstones = FoldedTombstones()) {
    self.forgotten = forgotten
    for tombstone in tombstones { add(tombstone) }
  }

  package mutating func add(_ tombstone: Tombstone) {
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
