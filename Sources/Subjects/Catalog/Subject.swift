package import Core
package import Log

/// One incarnation of a subject: its settings, its log, and what the table's parts note about it.
///
/// A name that is deleted and used again gets a new incarnation. All of it is behind the hub's lock.
/// Readers work from the snapshot in their loop's `SubjectView` instead.
package final class Subject: HeapElement, Hashable {
  /// What decides when it expires.
  package struct Usage {
    /// Whether it was given settings of its own, rather than created by first use.
    package var isDefined = false
    /// Whether a client has published to it or completed it.
    package var wasWritten = false
    package var lastUse: Timestamp
    /// Set by a commit log that knows of readers which this table does not have.
    package var isPinned = false
  }

  /// Its readers, and how they have fared.
  struct Readers {
    /// One for each loop that has readers.
    var attachments: [Attachment] = []
    /// Where the slowest reader on other servers stands. It is known only while the subject blocks.
    var remoteFloor: Int?
    /// Since when the slowest reader has kept the subject full, and where that reader stands.
    var heldUp: (since: Timestamp, floor: Int)?
    /// Readers before this offset have kept it full for too long, and fail.
    var overflowBefore = 0
    /// The sum of the gaps that readers have been told of.
    var missed = 0
  }

  /// How its log in memory stands to the store's copy.
  package struct Storage {
    /// Whether the store's row for the subject is up to date.
    package enum Row {
      case saved
      /// It is stored with the next upkeep.
      case stale
      /// It is stored with the next commit.
      case due
    }

    /// The store has the retained records before this offset. Only those may be evicted.
    package var storedEnd = 0
    /// How many bytes had been shed when its state was last stored.
    package var savedHead = 0
    /// About what its values took in the store when it was last measured.
    package var sizeOnDisk = 0
    /// Values before this byte of the log are shed, to make room on disk.
    package var diskBound = 0
    /// What retention had let go of under earlier settings, while some of that has yet to be shed.
    package var overdue: [Threshold] = []
    /// Readers that began at an earlier sequence may have lost records to shedding.
    package var lastShedAt: UInt64 = 0
    /// A place among the evicted records that the store has found for `floor`.
    package var floorMark: Mark?
    /// Whether the store's copy of its settings and state is up to date.
    package var row = Row.saved
    package var needsLookup = false
  }

  /// The incarnation of a subject that readers wait for, and that the commit log has yet to create.
  package static let provisional: UInt64 = 0
  /// Subjects from this incarnation on exist on one server only, and have a sequence of their own.
  package static let firstWithOwnSequence: UInt64 = 1 << 60

  package let name: Name
  /// It changes only to or from `provisional`.
  package var incarnation: UInt64
  /// The store's sequence when this was created. All of its records are later.
  package let creationSequence: UInt64
  package var settings: SubjectSettings
  package let log: RecordLog
  package var signals = SignalLog()
  package var ending: (value: Ending, sequence: UInt64)?
  package var usage: Usage
  package var storage = Storage()
  var readers = Readers()
  /// Set while it has durable readers.
  var holds: SubjectHolds?
  var inFlight = InFlight()
  /// Submissions that wait for room, or for the outcome of one in flight.
  var waiters = WaitingLine()
  package var heapIndex: Int?
  package internal(set) var isDeleted = false

  package init(
    name: Name, incarnation: UInt64, creationSequence: UInt64, settings: SubjectSettings,
    lastUse: Timestamp, log: RecordLog = RecordLog()
  ) {
    self.name = name
    self.incarnation = incarnation
    self.creationSequence = creationSequence
    self.settings = settings
    self.log = log
    usage = Usage(lastUse: lastUse)
  }

  package var isProvisional: Bool { incarnation == Self.provisional }

  package var hasOwnSequence: Bool { incarnation >= Self.firstWithOwnSequence }

  package var hasReaders: Bool { !readers.attachments.isEmpty }

  /// When it goes away, unless this table has readers of it.
  package func expiry(lingering linger: Interval) -> Timestamp {
    guard !usage.isDefined, !usage.isPinned,
      let lifetime = usage.wasWritten ? settings.expire : linger
    else { return .never }
    return usage.lastUse + lifetime
  }

  /// For a `block` subject with readers, the first retained offset that one has yet to take.
  package var floor: Int? {
    @inline(__always) get { settings.whenFull.blocks && !isDeleted ? slowestOffset : nil }
  }

  /// Where this table's slowest reader stands. It is up to date only while the subject blocks.
  var localFloor: Int? { readers.attachments.lazy.map(\.floor).min().map(retainedOffset) }

  private var slowestOffset: Int? {
    func earlier(_ one: Int?, _ other: Int?) -> Int? { one.map { min($0, other ?? $0) } ?? other }
    return earlier(earlier(localFloor, readers.remoteFloor.map(retainedOffset)), heldFrom)
  }

  /// The first retained offset that a durable reader has yet to commit.
  var heldFrom: Int? {
    holds?.slowest(in: settings.kind).map { retainedOffset(nearest: $0.offset) }
  }

  var slowestDurableReader: Name? { holds?.slowest(in: settings.kind)?.reader }

  private func retainedOffset(nearest offset: Int) -> Int { min(max(offset, log.start), log.end) }

  /// How many of the last values a new subscriber gets: a current value, or those that `replay`
  /// sends. `age` never removes them.
  var valuesHandedOut: Int { settings.kind.valuesHandedOut(afterCompletion: ending != nil) }

  /// Among evicted records its sequence is only a lower bound.
  package func position(at offset: Int, in history: StoreHistory) -> Position {
    history.position(in: incarnation, at: offset, after: log.mark(atOrBefore: offset).sequence)
  }

  /// Whether a place is in this incarnation, and not one that was lost when a backup was restored.
  func contains(_ position: Position, by epochs: EpochHistory) -> Bool {
    position.incarnation == incarnation && position.offset <= log.end
      && (hasOwnSequence || epochs.contains(position.sequence, of: position.epoch))
  }

  /// The nearest known place at or before a retained offset.
  package func mark(nearestTo offset: Int) -> Mark {
    let known = log.mark(atOrBefore: offset)
    guard let found = storage.floorMark, found.offset > known.offset, found.offset <= offset else {
      return known
    }
    return found
  }

  /// A search of the evicted records, of which there must be some.
  package func search(for threshold: Threshold) -> Search {
    Search(incarnation: incarnation, offsets: log.start..<log.residentStart, threshold: threshold)
  }

  /// Its settings as clients see them. A subject that was defined does not expire.
  var shownSettings: SubjectSettings {
    var shown = settings
    if usage.isDefined { shown.expire = nil }
    return shown
  }

  package static func == (lhs: Subject, rhs: Subject) -> Bool { lhs === rhs }
  package func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}
