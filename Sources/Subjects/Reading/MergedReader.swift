import Core
import Log
import Signals

/// A reader of every subject that matches some patterns, in the order of publishing.
///
/// It belongs to one loop. `MergedCursors` has its places, and `MergeProgress` its bookmark.
final class MergedReader: Reader, Hashable {
  /// What all cursors together may hold of records that they have loaded ahead.
  private static let loadBudget = 8 << 20

  /// Leaving more subjects than this holds the lock for long, and so may have to wait.
  private static let subjectsLeftAtOnce = 1000

  let watch: Watch
  let cursors: MergedCursors
  /// To be told before anything else.
  private var reset: ResetReason?
  private var hasUnknownGap: Bool
  /// Subjects that went away while the subscriber was away, each told at its sequence.
  private var tombstones = Deque<Tombstone>()
  private let views: LoopViews
  private var progress: MergeProgress
  private var isStarved = false
  /// Made only once the reader is large.
  private var memory: MemoryHolding?
  /// Set if it has had to give up its places for lack of memory.
  private var isReclaimed = false

  init(
    of selection: PatternSelection, from start: MergeStart, progress: MergeProgress,
    for durableReader: DurableReader?, in views: LoopViews, wake: @escaping () -> Void
  ) {
    watch = Watch(of: selection, for: durableReader?.name, inbox: views.inbox)
    cursors = MergedCursors(of: selection, for: durableReader, limits: views.hub.options.limits)
    reset = start.reset
    hasUnknownGap = start.hasUnknownGap
    for tombstone in start.tombstones { tombstones.append(tombstone) }
    self.progress = progress
    self.views = views
    cursors.wake = wake
    watch.reader = self
  }

  var bookmark: Bookmark {
    // A reader with nothing left to tell has passed what happened to other subjects as well.
    if cursors.hasNothingToTell, tombstones.isEmpty, !hasUnknownGap, isOpen {
      progress.pass(views.sequence)
    }
    var position = progress.position
    // Where servers share a log, an epoch can begin while a reader is open.
    position.epoch = views.epoch ?? position.epoch
    position.note(lastStored: views.storedSequence)
    return .merged(position)
  }

  var isState: Bool { false }
  var namedSubjects: [Name] { watch.selection.patterns.compactMap(\.name) }
  var hasSubjects: Bool { isOpen && cursors.subjectCount > 0 }
  var lag: Int { cursors.lag }
  var isLoading: Bool { !isStarved && cursors.first?.element.cursor.isLoading == true }

  private var isOpen: Bool { cursors.wake != nil }

  /// Called outside the lock, once it has all the subjects that there are.
  func didOpen() {
    cursors.requeueWoken()
    countMemory()
  }

  func next(demand: Int) -> Reading? {
    if isReclaimed { return .signal(.completion(.failure(.tooFarBehindPattern)), from: nil) }
    if let reason = reset.take() { return .signal(.reset(reason), from: nil) }
    if hasUnknownGap {
      hasUnknownGap = false
      return .signal(.gap(missed: nil, subject: nil), from: nil)
    }
    if demand == 0 || isStarved { cursors.trim() } else { cursors.requeueWoken() }
    isStarved = demand == 0
    countMemory()

    while let (sequence, member) = cursors.first {
      if let tombstone = tombstones.first, tombstone.sequence < sequence { break }
      if member.cursor.nextSequence ?? .max <= sequence {
        guard demand > 0 else { return nextEnding() }
        if let reading = take(from: member, inTurnAt: sequence) { return reading }
        guard member.cursor.nextSequence ?? .max > sequence else { return nil }
      }
      cursors.requeue(member)
    }
    guard let tombstone = tombstones.popFirst() else { return demand == 0 ? nextEnding() : nil }
    // The tombstones that a restart leaves share a sequence, so the position passes it only after
    // the last.
    if tombstones.first?.sequence != tombstone.sequence { progress.pass(tombstone.sequence) }
    return .signal(.reset(.restarted), from: tombstone.name)
  }

  func trimWithoutDemand() {
    isStarved = true
    cursors.trim()
    countMemory()
  }

  func takeUntoldGap() -> Reading? {
    cursors.requeueWoken()
    while let member = cursors.popFirst() {
      if let gap = member.cursor.takeUntoldGap() { return gap }
    }
    return nil
  }

  func close() {
    guard cursors.wake.take() != nil else { return }
    guard cursors.subjectCount > Self.subjectsLeftAtOnce else { return leave() }
    views.departures.perform(leave)
  }

  private func leave() {
    views.remove(self)
    cursors.closeCursors()
    memory = nil
  }

  private func nextEnding() -> Reading? {
    cursors.firstEnded().flatMap { take(from: $0, inTurnAt: nil) }
  }

  /// - Parameter key: The member's place in the order, or `nil` to take its ending out of turn.
  private func take(from member: MergedCursors.Member, inTurnAt key: UInt64?) -> Reading? {
    let isInTurn = key != nil
    let cursor = member.cursor
    let incarnation = cursor.view.snapshot.incarnation
    let endOfShedGap = isInTurn ? cursor.endOfShedGap : nil
    cursor.loadSize = UInt16(min(Page.size, Self.loadBudget / cursors.cursorCount))
    guard let reading = cursor.take(demand: isInTurn ? 1 : 0, upTo: key ?? .max) else { return nil }

    switch reading {
    case .page(let page):
      progress.dropEarlyPlace(of: incarnation)
      progress.pass(page.sequence(at: 0))
    case .record(let record, _):
      progress.dropEarlyPlace(of: incarnation)
      progress.pass(record.sequence)
    case .signal(.completion, _):
      progress.noteEarlyPlace(incarnation, to: Int(UInt64.maxIDField), until: views.sequence)
    case .signal:
      if let endOfShedGap { progress.pass(endOfShedGap) }
      progress.noteEarlyPlace(
        incarnation, to: cursor.position.offset, until: cursor.latestSequencePassed)
    case .end(_, _, let sequence):
      if isInTurn || cursors.first?.element === member {
        progress.pass(sequence)
      } else {
        progress.noteEarlyPlace(incarnation, to: cursor.offset + 1, until: sequence)
      }
    }
    switch reading {
    case .end, .signal(.completion, _): cursors.remove(member)
    default: cursors.note(member)
    }
    return reading
  }

  /// A durable reader is never asked to give up its places.
  private func countMemory() {
    let size = cursors.footprint
    guard memory != nil || size > MemoryHolding.allowance, watch.durableReader == nil else {
      return
    }
    memory =
      memory
      ?? MemoryHolding(
        in: views.hub.memory, for: .bookkeeping, limit: views.hub.options.limits.allRunsMemory,
        on: views.loop
      ) { [weak self] in self?.giveUpMemory() }
    memory?.setSize(size)
  }

  private func giveUpMemory() {
    guard let wake = cursors.wake else { return }
    isReclaimed = true
    close()
    wake()
  }

  static func == (lhs: MergedReader, rhs: MergedReader) -> Bool { lhs === rhs }
  func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}

extension StreamError {
  fileprivate static var tooFarBehindPattern: Self {
    Self(
      code: "limit",
      message: "Memory is short, and this subscriber is behind in too many subjects.")
  }
}
