import Core
import Journal
import Log

/// How much of NATS the cluster may use, and for what. All sizes are in bytes.
///
/// A full JetStream refuses every write, even the one that would make room. So retained values get
/// only a part of it, and the rest is kept for the journal and for compacting. The size is known from
/// the limits of the streams, or else from the size at which NATS has run out of room.
struct StorageBudget {
  /// With more than this to replay, a node would be slow to start.
  private static let usualThreshold = 4 << 20
  /// A compaction's own entries must not make the next one due.
  private static let lowestThreshold = 8 << 10
  /// The most that is kept free in a store without limits on its streams.
  private static let largestReserve = 64 << 20

  let limits: Limits
  let progress: CompactionProgress
  let usage: JournalUsage

  // MARK: - The journal

  /// The backlog at which a compaction is due.
  var compactionThreshold: Int {
    let least = min(limits.journal, Self.usualThreshold)
    // Twice the snapshot, so that writing snapshots never takes most of the work.
    let wanted = min(max(least, 2 * progress.snapshotSize), max(limits.memory / 8, least / 4))
    return min(max(wanted, Self.lowestThreshold), largestBacklog / 2)
  }

  /// The backlog at which publishes wait for a compaction.
  var backlogLimit: Int { min(3 * max(compactionThreshold, Self.usualThreshold), largestBacklog) }

  /// How much of the journal stays after a compaction, for nodes that lag.
  var journalMargin: Int { min(limits.journal, backlogRoom) }

  // MARK: - Snapshots

  /// How much of each subject's newest values may stay in a snapshot.
  func allowance(subjects: Int) -> Int {
    let subjects = max(1, subjects)
    let total = min(Self.usualThreshold, limits.journal, limits.memory / 8, backlogRoom / 4)
    // A block for each small value would be wasteful, so a stream that has the room keeps those.
    return min(max(total / subjects, 512), 32 << 10, snapshotLimit / 16 / subjects)
  }

  /// Whether new subjects and idempotency keys are refused. The next snapshot is written beside the
  /// last, so each may take half of their stream, and one backlog can add up to a quarter.
  var isSnapshotLarge: Bool { progress.snapshotSize >= snapshotLimit / 4 }

  /// Whether values are refused too, since they are what makes the state of runs grow.
  var isSnapshotFull: Bool { progress.snapshotSize >= snapshotLimit / 8 * 3 }

  // MARK: - Retained values

  /// What the archive may take before clients' values are refused. Beyond that its stream has room for
  /// four backlogs: two that runs may add, one that is being archived, and one that awaits removal.
  var archiveLimit: Int {
    let ofStream = usage.blocks.limit.map { $0 - 4 * backlogRoom }
    let ofStore = progress.capacity.map { $0 - reserve(in: $0) - 2 * usage.snapshots.size }
    return max(0, min(ofStream ?? .max, ofStore ?? .max))
  }

  var isArchiveFull: Bool { usage.blocks.size >= archiveLimit }

  /// Whether clients' values are refused.
  var isFull: Bool { isArchiveFull || isSnapshotFull }

  /// Whether anything is refused for lack of room.
  var isShortOfRoom: Bool { isFull || isSnapshotLarge }

  /// Runs may go on for longer than clients, since what they consume need not be held any more.
  var isFullForRuns: Bool { isArchiveFull && usage.blocks.size - archiveLimit >= 2 * backlogRoom }

  /// Twice what is kept free. If that can be written, NATS has been given more room since it ran out.
  var probeSize: Int? { progress.capacity.map { 2 * reserve(in: $0) } }

  // MARK: -

  /// What one backlog may take in the journal, and again in the archive. It is a small share of each,
  /// so that several fit while compaction, trimming and removal lag behind one another.
  private var backlogRoom: Int {
    let shares = [
      usage.entries.limit.map { $0 / 8 }, usage.blocks.limit.map { $0 / 16 },
      progress.capacity.map { reserve(in: $0) / 16 },
    ]
    return shares.compactMap(\.self).min() ?? .max / 8
  }

  /// A backlog of keys or subjects can add up to twice its size to the next snapshot.
  private var largestBacklog: Int { min(backlogRoom, snapshotLimit / 8) }

  private var snapshotLimit: Int { usage.snapshots.limit ?? .max }

  private func reserve(in capacity: Int) -> Int {
    min(max(capacity / 2, 1 << 20), Self.largestReserve)
  }
}

extension StoreError {
  static var archiveIsFull: Self {
    Self("NATS is full of retained values. Delete subjects, retain less, or give it more room")
  }

  static var snapshotIsFull: Self {
    Self(
      "subjects, idempotency keys and the state of runs fill their room in NATS. "
        + "Delete subjects or pipelines, or raise --nats-max-bytes")
  }
}
