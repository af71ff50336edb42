import Log

/// Gives out sequences, and sees that no sequence or incarnation is used again after a restart.
///
/// Both are reserved on disk in large steps, so that values that are not durable need no disk.
struct Numbering {
  struct Reserve {
    var sequence: UInt64
    var lastIncarnation: UInt64
  }

  private static let steps = Reserve(sequence: 1 << 20, lastIncarnation: 1 << 10)

  /// As the disk has it. No number beyond it has been seen by anyone.
  var reserve: Reserve
  private var last: UInt64

  init(_ reserve: Reserve) {
    self.reserve = reserve
    last = reserve.sequence
  }

  /// The numbers are used up even if the commit fails, since it may yet turn up after a crash.
  mutating func number(_ commit: Commit) -> (first: UInt64, needing: Reserve?) {
    let first = last + 1
    last += commit.sequenceCount
    let isCovered = last <= reserve.sequence && commit.lastIncarnation <= reserve.lastIncarnation
    let next = Reserve(
      sequence: last + Self.steps.sequence,
      lastIncarnation: commit.lastIncarnation + Self.steps.lastIncarnation)
    return (first, isCovered ? nil : next)
  }
}
