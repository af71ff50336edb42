import Core
import Log

/// One loop's window on one subject: a snapshot of its bounds, and the loop's cursors into it.
///
/// It belongs to that loop. Cursors work from the snapshot, and take no lock until they need values.
final class SubjectView: Job, Hashable {
  struct Snapshot {
    let incarnation: UInt64
    let start: Int
    let sequenceBeforeStart: UInt64
    let end: Int
    let signals: SignalLog
    /// Cursors before this offset have kept the subject full for too long.
    let overflowBefore: Int
    let ending: (value: Ending, sequence: UInt64)?
    let isCurrentValue: Bool
    let isFuture: Bool
    let blocks: Bool
    let isDeleted: Bool

    init(of subject: Subject) {
      incarnation = subject.incarnation
      start = subject.log.start
      sequenceBeforeStart = subject.log.head.sequence
      end = subject.log.end
      signals = subject.signals
      overflowBefore = subject.readers.overflowBefore
      ending = subject.ending
      isCurrentValue = subject.settings.kind.isCurrentValue
      isFuture = subject.settings.kind.isFuture
      blocks = subject.settings.whenFull.blocks
      isDeleted = subject.isDeleted
    }
  }

  let owner: LoopViews
  let name: Name
  let creationSequence: UInt64
  let attachment: Guarded<Attachment>
  var snapshot: Snapshot
  var isScheduled = false
  /// How many merged readers read the subject without a cursor. See `RestingPlaces`.
  var restingReaders = 0
  private var cursors: [Cursor] = []

  init(of attachment: Attachment, in owner: LoopViews) {
    self.owner = owner
    self.attachment = Guarded(attachment)
    name = attachment.subject.name
    creationSequence = attachment.subject.creationSequence
    snapshot = Snapshot(of: attachment.subject)
  }

  var lags: [Int] { cursors.map(\.lag) }

  /// Runs `body` under the hub's lock, with the subject as it is now.
  func withSubject<Result>(_ body: (Subject, SubjectTable) -> Result) -> Result {
    owner.hub.withTable { body(attachment[$0].subject, $0) }
  }

  var hasReaders: Bool { !cursors.isEmpty || restingReaders > 0 }

  func add(_ cursor: Cursor) {
    if cursors.isEmpty { owner.viewDidGainCursors(self) }
    cursor.indexInView = Int32(cursors.count)
    cursors.append(cursor)
  }

  func remove(_ cursor: Cursor) {
    cursors.swapAt(Int(cursor.indexInView), cursors.count - 1)
    cursors[Int(cursor.indexInView)].indexInView = cursor.indexInView
    cursors.removeLast()
    cursorDidMove()
    if cursors.isEmpty { owner.viewDidLoseCursors(self) }
  }

  func wakeCursors() {
    if cursors.count > 1 { owner.loop.expect(jobs: cursors.count) }
    for cursor in cursors { cursor.wake?() }
    cursorDidMove()
  }

  func cursorDidMove() {
    if snapshot.blocks, hasReaders { owner.loop.schedule(self) }
  }

  /// Tells the subject how far the slowest cursor has come, which may let a producer go on.
  func run() {
    guard hasReaders else { return }
    // In a subject that blocks, a reader rests only at the end.
    let slowest = cursors.lazy.map(\.offset).min() ?? snapshot.end
    owner.hub.withTable { table in
      let attachment = attachment[table]
      guard attachment.floor != slowest else { return }
      attachment.floor = slowest
      table.readersDidAdvance(in: attachment.subject)
    }
  }

  static func == (lhs: SubjectView, rhs: SubjectView) -> Bool { lhs === rhs }
  func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}
