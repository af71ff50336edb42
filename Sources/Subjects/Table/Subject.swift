import Core
import Log

/// One incarnation of a subject. Everything that can change is guarded by the hub's lock.
final class Subject: HeapElement {
  /// What has been admitted but not yet committed.
  struct InFlight {
    var writes = 0
    var values = 0
    var bytes = 0
    /// The part of it that is with the store.
    var committing = (values: 0, bytes: 0)
    /// Whether an ending is among it. Until that is settled, nothing more is admitted.
    var isEnding = false

    mutating func revoke(_ admission: Admission) {
      writes -= 1
      values -= admission.count
      bytes -= admission.size
      if admission.extras.ending != nil { isEnding = false }
    }

    mutating func land(_ write: Write) {
      writes -= 1
      values -= write.values.count
      bytes -= write.values.bytes.count
      if write.ending != nil { isEnding = false }
    }
  }

  /// How the store's copy of its state stands.
  enum Row {
    case saved
    /// It is stored with the next upkeep.
    case stale
    /// It is stored with the next commit.
    case due
  }

  /// In a cluster, the incarnation of a subject that readers here wait for, and the other nodes do not know.
  static let provisional: UInt64 = 0

  let name: Name
  /// It changes only to or from `provisional`, and so may be read without the lock once there is a record.
  var incarnation: UInt64
  /// The store's sequence when this was created. All of its records are later.
  let creationSequence: UInt64

  var settings: SubjectSettings
  var isDefined = false
  var isDeleted = false
  let log: RecordLog
  var signals = SignalLog()
  var ending: (value: Ending, sequence: UInt64)?
  /// One for each loop that has readers.
  var views: [SubjectView] = []
  /// Set while it has durable readers.
  var holds: SubjectHolds?

  /// In a cluster, the nodes that have readers.
  var readingNodes: [UInt64] = []

  var inFlight = InFlight()
  /// Submissions that wait for room, or for the outcome of one in flight, oldest first.
  var parked: [Submission] = []
  /// Since when the slowest reader has kept this full, and where that reader stands.
  var heldUp: (since: Timestamp, floor: Int)?
  /// Readers before this offset have held it up for too long, and fail.
  var overflowBefore = 0
  /// The sum of the gaps that readers have been told of.
  var missed = 0

  /// Readers that began at an earlier sequence may have lost records to shedding.
  var lastShedAt: UInt64 = 0
  var lastUse: Timestamp
  /// Whether a client has published to it or completed it.
  var wasWritten = false
  var heapIndex: Int?

  var row = Row.saved
  var needsSurvey = false
  /// The store has the retained records before this offset. Only those may be evicted.
  var storedEnd = 0
  /// How many bytes had been shed when its state was last stored.
  var savedHead = 0
  /// Values that begin within this many bytes of the log's beginning go, to make room on disk.
  var diskBound = 0
  /// A place among the evicted records that the store has found for `floor`.
  var landmark: Mark?

  init(
    name: Name, incarnation: UInt64, creationSequence: UInt64, settings: SubjectSettings,
    now: Timestamp,
    log: RecordLog = RecordLog()
  ) {
    self.log = log
    self.name = name
    self.incarnation = incarnation
    self.creationSequence = creationSequence
    self.settings = settings
    self.lastUse = now
  }

  var isBorn: Bool { incarnation != Self.provisional }
  /// Whether it is a log that only this node of a cluster has.
  var isNodesOwn: Bool { incarnation >= Membership.firstLocalIncarnation }

  /// When it goes away, unless it is read here.
  func expiry(lingering linger: Interval) -> Timestamp {
    guard !isDefined, readingNodes.isEmpty, let patience = wasWritten ? settings.expire : linger
    else { return .never }
    return lastUse + patience
  }

  /// For a `block` subject with readers, the first retained offset that one has yet to take.
  var floor: Int? {
    @inline(__always) get { settings.whenFull == .block && !isDeleted ? slowestOffset : nil }
  }

  private var slowestOffset: Int? {
    let taken = views.lazy.map(\.floor).min().map(retainedOffset)
    return heldFrom.map { min($0, taken ?? $0) } ?? taken
  }

  /// The first retained offset that a durable reader has yet to commit.
  var heldFrom: Int? {
    holds?.slowest(in: settings.kind).map { retainedOffset(nearest: $0.offset) }
  }

  var slowestDurableReader: Name? { holds?.slowest(in: settings.kind)?.reader }

  private func retainedOffset(nearest offset: Int) -> Int { min(max(offset, log.start), log.end) }

  /// How many of the last values the kind hands to a new subscriber. Age never removes those.
  var valuesHandedOut: Int { settings.kind.valuesHandedOut(afterCompletion: ending != nil) }

  var snapshot: SubjectView.Snapshot {
    SubjectView.Snapshot(
      start: log.start, sequenceBeforeStart: log.head.sequence, end: log.end, signals: signals,
      ending: ending, overflowBefore: overflowBefore,
      isCurrentValue: settings.kind.isCurrentValue, isFuture: settings.kind.isFuture,
      blocks: settings.whenFull == .block,
      isDeleted: isDeleted)
  }

  /// Among evicted records its sequence is only a lower bound.
  func position(at offset: Int, in history: StoreHistory) -> Position {
    history.position(in: incarnation, at: offset, after: log.mark(atOrBefore: offset).sequence)
  }

  /// Whether a place is in this incarnation, and not in a future that the store has lost.
  func contains(_ position: Position, by epochs: EpochHistory) -> Bool {
    position.incarnation == incarnation && position.offset <= log.end
      && epochs.contains(position.sequence, of: position.epoch)
  }

  /// The nearest known place at or before a retained offset.
  func mark(nearestTo offset: Int) -> Mark {
    let known = log.mark(atOrBefore: offset)
    guard let landmark, landmark.offset > known.offset, landmark.offset <= offset else {
      return known
    }
    return landmark
  }

  /// What is remembered of it once it has gone, if any reader could miss it.
  func tombstone(at deletionSequence: UInt64) -> Tombstone? {
    guard wasWritten, !name.isPrivate else { return nil }
    return Tombstone(
      name: name, sequence: ending?.sequence ?? log.tail.sequence,
      deletionSequence: deletionSequence)
  }

  /// Its settings as clients see them. A subject that was defined does not expire.
  var shownSettings: SubjectSettings {
    var shown = settings
    if isDefined { shown.expire = nil }
    return shown
  }

  func status(in history: StoreHistory) -> SubjectStatus {
    SubjectStatus(
      name: name, settings: shownSettings, published: log.end, retained: log.count,
      subscribers: views.reduce(0) { $0 + $1.readerCount }, missed: missed,
      blocked: settings.whenFull == .block || holds != nil ? parked.count : 0,
      last: log.end > 0 ? position(at: log.end, in: history) : nil, ending: ending?.value)
  }
}
