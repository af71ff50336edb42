import Core
import Journal

/// How much of NATS the cluster may use, and for what.
///
/// A full JetStream refuses every write, even the one that would make room. So retained values get
/// only a part of it, and the rest is kept for the journal and for compacting. The size is known from
/// the limits of the streams, or else from having run out of room once.
struct StorageBudget {
  /// With more than this to replay, a node would be slow to start.
  private static let longestPeriod = 4 << 20
  /// A compaction's own entries must not make the next one due.
 private static let shortestPeriod = 8 << 10
 /// The most that is kept free in a store without limits on its streams.
  private static let largestReserve = 64 << 20

  let limits: Limits
  let progress: CompactionProgress
  let usage: JournalUsage

  /// The backlog at which a compaction is due.
  var period: Int {
    let least = min(limits.journal, Self.longestPeriod)
    // Twice the snapshot, so that writing snapshots never takes most of the work.
    let wanted = min(max(least, 2 * progress.snapshotSize), max(limits.memory / 8, least / 4))
    return min(max(wanted, Self.shortestPeriod), workingRoom / 2)
  }

  /// The backlog at which publishes wait for a compaction.
  var backlogLimit: Int { min(3 * max(period, Self.longestPeriod), workingRoom) }

  /// How much of the journal stays after a compaction, for nodes that lag.
  var margin: Int { min(limits.journal, workingRoom) }

  /// How much of a snapshot may be values.
  var snapshotBudget: Int { min(Self.longestPeriod, limits.journal, limits.memory / 8, workingRoom / 4) }

  /// What the archive may take before clients' values are refused.
  var archiveLimit: Int {
    let ofStream = usage.blocks.limit.map { $0 - 4 * workingRoom }
    let ofStore = progress.capacity.map { $0 - reserve(in: $0) - 2 * usage.snapshots.size }
    return max(0, min(ofStream ?? .max, ofStore ?? .max))
  }

  var isFull: Bool { usage.blocks.size >= archiveLimit }

  /// Runs may go on for longer than clients, since what they consume need not be held any more.
  var isFullForRuns: Bool { isFull && usage.blocks.size - archiveLimit >= 2 * workingRoom }

  /// If that much more can be written, the store has grown since it ran out of room.
  var probeSize: Int? { progress.capacity.map { 2 * reserve(in: $0) } }

  /// The unit in which room is kept free: for the backlog, for its copy in the archive, and so on.
  private var workingRoom: Int {
    let shares = [
      usage.entries.limit.map { $0 / 8 }, usage.blocks.limit.map { $0 / 16 },
      progress.capacity.map { reserve(in: $0) / 16 },
    ]
    return shares.compactMap(\.self).min() ?? .max / 8
  }

  private func reserve(in capacity: Int) -> Int {
    min(max(capacity / 2, 1 << 20), Self.largestReserve)
  }
}
