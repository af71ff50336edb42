import Core
import Log

/// How far the journal has grown beyond its snapshots, and which node is making the next.
struct CompactionProgress {
  /// A place in the journal, with the size of all that leads up to it.
  struct Point: Equatable {
    var entry: UInt64 = 0
    /// What it takes in NATS.
    var bytes = 0
    /// What it takes in a node's memory, and to replay.
    var weight = 0
  }

  /// What an entry counts for besides its bytes.
  private static let entryOverhead = (bytes: 64, weight: 512)

  private static let capacityWindow = Interval.seconds(15)

  var end = Point()
  /// Where the latest snapshots were made, oldest first, as far back as the journal reaches.
  var snapshots: [Point] = []
  var snapshotSize = 0
  /// The node that is compacting, and where it began.
  var compactor: UInt64?
  var began = Point()
  /// What the cluster took in NATS when that last ran out of room.
  var capacity: Int?
  /// When that was.
  var capacityTime = Timestamp.earliest

  /// The weight of what the latest snapshot lacks. No node can evict those values yet.
  var backlog: Int { end.weight - (snapshots.last?.weight ?? 0) }

  var lastSnapshotEntry: UInt64 { snapshots.last?.entry ?? 0 }

  mutating func add(entry number: UInt64, size: Int) {
    end.entry = number
    end.bytes += size + Self.entryOverhead.bytes
    end.weight += size + Self.entryOverhead.weight
  }

  mutating func add(values count: Int) { end.weight += count * RecordLog.overhead }

  /// The entries before this one can go while at least `margin` bytes stay, for nodes that lag.
  func firstEntry(keeping margin: Int) -> UInt64 {
    snapshots.last { end.bytes - $0.bytes >= margin }?.entry ?? 0
  }

  /// Writes are still refused for a moment while room is being made, and what is measured then is
  /// too little. So of several reports in a short time, the largest counts.
  mutating func setCapacity(_ size: Int?, at now: Timestamp) {
    let isRecent = now < capacityTime + Self.capacityWindow
    capacity = size.map { isRecent ? max($0, capacity ?? 0) : $0 }
    if !isRecent { capacityTime = now }
  }

  mutating func begin(on node: UInt64) {
    compactor = node
    began = end
  }

  mutating func end(with outcome: CompactionOutcome?) {
    compactor = nil
    guard let outcome else { return }
    snapshots.removeAll { $0.entry <= outcome.firstEntryKept }
    snapshots.append(began)
    snapshotSize = outcome.snapshotSize
  }
}

/// What a compaction that has succeeded has left.
struct CompactionOutcome: Sendable {
  let snapshotSize: Int
  let firstEntryKept: UInt64
}
