package import Core

/// What is still known of subjects that went away too long ago to be remembered one by one.
///
/// Their names are folded into a bounded number of patterns, so that `job.1` to `job.1000000`
/// become `job.*`. A reader of `sales.*` can then still tell that it has missed none of them.
package struct FoldedTombstones: Sendable {
  private typealias Segments = [Substring]

  /// A position within the names of one length.
  private struct Column: Hashable, Comparable {
    let length: Int
    let index: Int

    static func < (lhs: Self, rhs: Self) -> Bool {
      (lhs.length, lhs.index) < (rhs.length, rhs.index)
    }
  }

  private static let capacity = 256

  /// For each pattern, the latest `Tombstone.sequence` among the subjects that it stands for.
  private var sequences: [Segments: UInt64] = [:]
  /// Where names differ too much to be told apart.
  private var wildcards: Set<Column> = []

  package init(_ patterns: [NamePattern: UInt64] = [:]) {
    for (pattern, sequence) in patterns {
      let segments = pattern.description.split(separator: ".")
      sequences[segments] = sequence
      for (index, segment) in segments.enumerated() where segment == "*" {
        wildcards.insert(Column(length: segments.count, index: index))
      }
    }
  }

  /// For a store that knows only that subjects were forgotten up to some sequence.
  package init(anyNameUpTo sequence: UInt64) { if sequence > 0 { sequences[["**"]] = sequence } }

  package var patterns: [NamePattern: UInt64] {
    sequences.reduce(into: [:]) { patterns, entry in
      if let pattern = Self.pattern(entry.key) { patterns[pattern] = entry.value }
    }
  }

  /// Whether a subject that matches may have had values after that sequence.
  package func mayInclude(_ pattern: NamePattern, after sequence: UInt64) -> Bool {
    sequences.contains { $1 > sequence && Self.pattern($0)?.overlaps(pattern) == true }
  }

  package mutating func add(_ tombstone: Tombstone) {
    add(tombstone.name.description.split(separator: "."), upTo: tombstone.sequence)
    while sequences.count > Self.capacity, let column = mostVariedColumn {
      wildcards.insert(column)
      let finer = sequences
      sequences = [:]
      for (segments, sequence) in finer { add(segments, upTo: sequence) }
    }
  }

  private mutating func add(_ segments: Segments, upTo sequence: UInt64) {
    let folded = segments.enumerated().map { index, segment in
      let isFolded =
        segment != "**" && wildcards.contains(Column(length: segments.count, index: index))
      return isFolded ? "*" : segment
    }
    sequences[folded] = max(sequence, sequences[folded] ?? 0)
  }

  private var mostVariedColumn: Column? {
    var values: [Column: Set<Substring>] = [:]
    for segments in sequences.keys {
      for (index, segment) in segments.enumerated() {
        values[Column(length: segments.count, index: index), default: []].insert(segment)
      }
    }
    // Ties are broken by the column, so that the nodes of a cluster agree.
    return values.filter { !wildcards.contains($0.key) }
      .max { ($0.value.count, $0.key) < ($1.value.count, $1.key) }?.key
  }

  private static func pattern(_ segments: Segments) -> NamePattern? {
    NamePattern(segments.joined(separator: "."))
  }
}
