import Core
import Log

/// A place in any number of subjects at once.
///
/// They are read in the order of their sequences, so one sequence nearly says it all.
package struct MergedPosition: Hashable, Sendable {
  /// What a reader is owed from before it began.
  struct Backlog: Hashable {
    /// The store's sequence when the reader began.
    var began: UInt64
    let origin: Origin
  }

  /// How far a reader has come in the subjects of some of its patterns.
  struct Progress: Hashable {
    /// Everything up to this sequence has been told.
    var passed: UInt64
    /// Set while the reader is still in its backlog.
    var backlog: Backlog?

    /// The latest sequence that it depends on.
    var seen: UInt64 { max(passed, backlog?.began ?? 0) }

    mutating func pass(_ sequence: UInt64) {
      passed = max(passed, sequence)
      if let began = backlog?.began, began <= passed { backlog = nil }
    }
  }

  /// Patterns that have come another way than the rest, as they began later or by another rule.
  struct PatternGroup: Hashable {
    var progress: Progress
    /// Their indices among the reader's patterns.
    let patterns: [Int]
  }

  /// A subject whose gap or ending was told ahead of its turn.
  struct EarlyPlace: Hashable {
    let incarnation: UInt64
    /// Where that subject goes on. One more than its count of values means after its ending.
    let offset: Int
  }

  /// The run of the server that gave it out.
  var epoch: Epoch
  /// Of the patterns that are in no group.
  var progress: Progress
  var groups: [PatternGroup] = []
  var earlyPlaces: [EarlyPlace] = []
  /// The last sequence that had been stored, if that is before `seen`. The later ones were of values
  /// that are not durable, so a store that lacks them has lost nothing.
  var stored: UInt64?
  /// One for each of the reader's patterns, or none if it always has the same ones.
  var tags: [PatternTag] = []

  var seen: UInt64 { groups.reduce(progress.seen) { max($0, $1.progress.seen) } }

  func progress(ofPatternAt index: Int) -> Progress {
    groups.first { $0.patterns.contains(index) }?.progress ?? progress
  }

  /// Notes that everything up to a sequence has been told.
  mutating func pass(_ sequence: UInt64) {
    progress.pass(sequence)
    guard !groups.isEmpty else { return }
    for index in groups.indices { groups[index].progress.pass(sequence) }
    groups.removeAll { [progress] in $0.progress == progress }
  }

  /// Says how much of what it has seen was stored. `nil` stands for all of it.
  mutating func note(lastStored sequence: UInt64?) {
    stored = sequence.flatMap { $0 < seen ? $0 : nil }
  }
}

extension MergedPosition {
  /// A position with this progress in each pattern.
  init(epoch: Epoch, progresses: [Progress]) {
    self.init(epoch: epoch, progress: progresses.first ?? Progress(passed: 0))
    var known = [progress]
    for other in progresses where !known.contains(other) {
      known.append(other)
      groups.append(
        PatternGroup(
          progress: other, patterns: progresses.indices.filter { progresses[$0] == other }))
    }
  }

  /// The place after a value, in every subject.
  init(after position: Position) {
    self.init(epoch: position.epoch, progress: Progress(passed: position.sequence))
  }

  /// The same place in today's numbering, or `nil` if it is of a future that the store has lost.
  func translated(by epochs: EpochHistory) -> Self? {
    guard epochs.contains(watermark: stored ?? seen, of: epoch) else { return nil }
    var position = self
    position.epoch = epochs.current
    // A restored store may since have given the sequences that were never stored to other values.
    guard epoch != epochs.current, let stored else { return position }
    position.progress.clamp(to: stored)
    for index in groups.indices { position.groups[index].progress.clamp(to: stored) }
    position.stored = nil
    return position
  }
}

extension MergedPosition.Progress {
  /// That of a reader that begins at a sequence, by a rule.
  init(beginningAt origin: Origin, asOf sequence: UInt64) {
    self.init(passed: 0)
    if sequence > 0 { backlog = MergedPosition.Backlog(began: sequence, origin: origin) }
  }

  fileprivate mutating func clamp(to sequence: UInt64) {
    if let began = backlog?.began { backlog?.began = min(began, sequence) }
    passed = min(passed, sequence)
    pass(passed)
  }
}
