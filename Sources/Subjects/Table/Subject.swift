import Core
import Log

/// One life of a subject. Everything that can change is guarded by the hub's lock.
final class Subject: HeapElement {
  /// What has been admitted but not yet committed.
  struct InFlight {
    var writes = 0
    var values = 0
    var bytes = 0
    /// Where the next write begins, while a group is being numbered.
    var nextOffset = 0
    /// Whether an ending is among it. Until that is settled, nothing more is admitted.
    var isEnding = false
  }

  let name: Name
  let life: UInt64
  /// The store's sequence when this was created. All of its records are later.
  let born: UInt64

  var settings: SubjectSettings
  var isDefined = false
  var isDeleted = false
  let log = RecordLog()
  var notes = Notes()
  var ending: (value: Ending, sequence: UInt64)?
  /// One for each loop that has readers.
  var views: [SubjectView] = []

  var inFlight = InFlight()
  /// Submissions that wait for room, or for the outcome of one in flight, oldest first.
  var parked: [Submission] = []
  /// Since when the slowest reader has kept this full, and where that reader stands.
  var heldUp: (since: Timestamp, floor: Int)?
  /// Readers before this offset have held it up for too long, and fail.
  var overflowBefore = 0

  /// Readers that began at an earlier sequence may have lost records to shedding.
  var lastShedAt: UInt64 = 0
  var lastUse: Timestamp
  /// Whether a client has published to it or completed it.
  var wasWritten = false
  var heapIndex: Int?

  init(name: Name, life: UInt64, born: UInt64, settings: SubjectSettings, now: Timestamp) {
    self.name = name
    self.life = life
    self.born = born
    self.settings = settings
    self.lastUse = now
  }

  /// For a `block` subject with readers, the first retained offset that one has yet to take.
  var floor: Int? {
    guard settings.whenFull == .block, !isDeleted else { return nil }
    return views.lazy.map(\.floor).min().map { min(max($0, log.start), log.end) }
  }

  var snapshot: SubjectView.Snapshot {
    SubjectView.Snapshot(
      start: log.start, sequenceBeforeStart: log.lastShed.sequence, end: log.end, notes: notes,
      ending: ending, overflowBefore: overflowBefore,
      isCurrentValue: settings.kind.isCurrentValue, blocks: settings.whenFull == .block,
      isDeleted: isDeleted)
  }

  func position(at offset: Int, in epoch: Epoch) -> Position {
    Position(epoch: epoch, life: life, offset: offset, sequence: log.sequence(before: offset))
  }

  /// The first offset with a later sequence, unless that is lost with the records that were shed.
  func offset(after sequence: UInt64) -> Int? {
    sequence <= born ? 0 : log.offset(after: sequence)
  }

  /// The notes before a reader's first value are behind it, unless it starts at the very beginning.
  func notesPassed(onStartingAt offset: Int) -> UInt64 {
    guard offset > 0 else { return 0 }
    return offset < log.end
      ? min(notes.lastSequence, log.sequence(before: offset + 1) - 1) : notes.lastSequence
  }

  func status(in epoch: Epoch) -> SubjectStatus {
    var settings = settings
    if isDefined { settings.expire = nil }
    return SubjectStatus(
      name: name, settings: settings, published: log.end, retained: log.count,
      subscribers: views.reduce(0) { $0 + $1.readerCount },
      last: log.end > 0 ? position(at: log.end, in: epoch) : nil, ending: ending?.value)
  }
}
