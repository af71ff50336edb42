import Core
import Log

/// One loop's window on one subject: a snapshot of its bounds, and the loop's cursors into it.
///
/// Cursors work from the snapshot and take no lock. All views of a loop are refreshed together, so
/// the loop sees every subject as it was at one sequence.
final class SubjectView: Job {
  struct Snapshot {
    var start = 0
    var sequenceBeforeStart: UInt64 = 0
    var end = 0
    var signals = SignalLog()
    var ending: (value: Ending, sequence: UInt64)?
    var overflowBefore = 0
    var isCurrentValue = false
    var isFuture = false
    var blocks = false
    var isDeleted = false
  }

  /// Only its constants may be read without the hub's lock.
  let subject: Subject
  let inbox: Inbox

  // Guarded by the hub's lock.
  var readerCount = 0
  /// No cursor is before this offset. It is kept up to date only while the subject blocks.
  var floor = Int.max
  var isStale = false

  // The loop's own.
  var snapshot = Snapshot()
  var isScheduled = false
  private var cursors: [Cursor] = []
  private var indexInPort = 0

  init(of subject: Subject, for inbox: Inbox) {
    self.subject = subject
    self.inbox = inbox
  }

  var lags: [Int] { cursors.map(\.lag) }

  func add(_ cursor: Cursor) {
    if cursors.isEmpty {
      indexInPort = cursor.port.views.count
      cursor.port.views.append(self)
    }
    cursor.indexInView = Int32(cursors.count)
    cursors.append(cursor)
  }

  func remove(_ cursor: Cursor) {
    cursors.swapAt(Int(cursor.indexInView), cursors.count - 1)
    cursors[Int(cursor.indexInView)].indexInView = cursor.indexInView
    cursors.removeLast()
    cursorDidMove()
    guard cursors.isEmpty, let last = cursor.port.views.popLast(), last !== self else { return }
    (cursor.port.views[indexInPort], last.indexInPort) = (last, indexInPort)
  }

  func wakeCursors() {
    if cursors.count > 1 { cursors[0].port.loop.expect(jobs: cursors.count) }
    for cursor in cursors { cursor.wake?() }
    cursorDidMove()
  }

  func cursorDidMove() {
    if snapshot.blocks { cursors.first?.port.loop.schedule(self) }
  }

  /// Tells the subject how far the slowest cursor has come, which may let a producer go on.
  func run() {
    guard let slowest = cursors.min(by: { $0.offset < $1.offset }) else { return }
    slowest.port.hub.withTable { table in
      guard floor != slowest.offset else { return }
      floor = slowest.offset
      table.readersDidAdvance(in: subject)
    }
  }
}
