import Core
import Log

/// A reader of one subject. Buffers, gaps and conflation are all arithmetic on its offset.
final class Cursor: Reader {
  enum Placement {
    case at(Int)
    /// Values before this offset were missed, and nobody knows how many.
    case afterUnknownGap(Int)

    var offset: Int {
      switch self {
      case .at(let offset), .afterUnknownGap(let offset): offset
      }
    }
  }

  let port: SubjectPort
  let view: SubjectView
  /// `nil` once closed.
  var wake: (() -> Void)?
  var indexInView = 0
  /// To be told before anything else.
  var reset: ResetReason?
  /// The notes up to this sequence are behind it.
  var notesPassed: UInt64 = 0

  /// The offset of the next value to hand out.
  private(set) var offset: Int
  /// Values dropped and not yet told of. `nil` is an unknown number.
  private var missed: Int? = 0
  private var loader: PageLoader?

  private let buffer: Int
  private let mayConflate: Bool
  private let failsOnOverflow: Bool
  /// Whether there has been a time without demand since values were last handed out.
  private var isStarved = false
  private var hasOverflowed = false
  /// Whether a deletion took values that it was owed, so that the subject's own ending is not its.
  private var wasCutShort = false

  /// The table must already have counted this reader in.
  init(
    in view: SubjectView, _ placement: Placement, options: ReadOptions, port: SubjectPort,
    wake: @escaping () -> Void
  ) {
    self.port = port
    self.view = view
    self.wake = wake
    offset = placement.offset
    buffer = options.buffer ?? .max
    mayConflate = options.allowsConflation
    failsOnOverflow = options.overflow == .fail
    if case .afterUnknownGap = placement { (missed, hasOverflowed) = (nil, failsOnOverflow) }
    view.add(self)
  }

  var bookmark: Bookmark { .subject(position) }

  /// It lies before any gap that has yet to be told.
  var position: Position {
    var position = port.hub.withTable {
      view.subject.position(at: offset - (missed ?? 0), in: $0.epoch)
    }
    position.sequence = max(position.sequence, notesPassed)
    return position
  }

  /// Whether the ending is next, after a gap at most.
  var isAtEnd: Bool {
    hasOverflowed || (offset == view.snapshot.end && view.snapshot.ending != nil)
  }

  /// The sequence of the last value missed, if that is gone from the log. A reader that resumes from
  /// before it will find the same gap, so this one can wait for its turn.
  var endOfShedGap: UInt64? {
    let snapshot = view.snapshot
    let isGap = offset < snapshot.start || (offset == snapshot.start && missed != 0)
    return isGap && !failsOnOverflow ? snapshot.sequenceBeforeStart : nil
  }

  /// The sequence of what comes next, if anything. Any other gap goes as early as it could be.
  var nextSequence: UInt64? {
    let (snapshot, earliest) = (view.snapshot, view.subject.born + 1)
    if let endOfShedGap { return endOfShedGap }
    if hasOverflowed || missed != 0 || offset < max(snapshot.start, snapshot.overflowBefore) {
      return earliest
    }
    guard offset < snapshot.end else { return snapshot.ending?.sequence }
    return port.hub.withTable { _ in
      offset < view.subject.log.start ? earliest : view.subject.log.sequence(before: offset + 1)
    }
  }

  func next(demand: Int) -> Reading? {
    if let reason = reset.take() { return .reset(reason, subject: view.subject.name) }
    if demand == 0 || isStarved { trim() }
    isStarved = demand == 0
    return take(demand: demand)
  }

  func hold() {
    isStarved = true
    trim()
  }

  func takeUntoldGap() -> Reading? {
    guard missed != 0 else { return nil }
    defer { missed = 0 }
    return .gap(missed: missed, subject: view.subject.name)
  }

  func close() {
    guard wake.take() != nil else { return }
    loader.take()?.cancel()
    view.remove(self)
    port.hub.withTable { $0.detachReader(from: view) }
  }

  /// Drops what may not wait without demand.
  func trim() {
    let snapshot = view.snapshot
    if snapshot.isDeleted {
      if offset < snapshot.end, !view.subject.name.isPrivate { wasCutShort = true }
      drop(before: snapshot.end, isOverflow: false)
    } else if mayConflate, snapshot.isCurrentValue, snapshot.start < snapshot.end {
      move(to: snapshot.end - 1)
    } else if snapshot.end - offset > buffer {
      drop(before: snapshot.end - buffer)
    }
    dropLost()
  }

  /// Like `next`, for a caller that decides by itself when to `trim`.
  func take(demand: Int) -> Reading? {
    dropLost()
    let (name, end) = (view.subject.name, view.snapshot.end)
    if hasOverflowed { return .overflow(subject: name) }
    if demand > 0 || isAtEnd, let gap = takeUntoldGap() { return gap }
    let note = view.snapshot.notes.first(after: notesPassed)
    if let note, note.offset <= offset, missed == 0 {
      notesPassed = note.sequence
      return .note(note.note)
    }
    guard offset < end else {
      return view.snapshot.ending.map {
        .end(wasCutShort ? .deleted : $0.value, subject: name, sequence: $0.sequence)
      }
    }
    guard demand > 0 else { return nil }

    let wanted = offset..<offset + min(demand, (note?.offset ?? end) - offset)
    let page: Page
    if let loaded = loader?.page, loaded.offsets.contains(offset) {
      page = loaded.part(at: wanted)
    } else {
      switch port.slice(of: view.subject, offsets: wanted) {
      case .resident(let resident):
        page = resident
        loader.take()?.cancel()
      case .evicted:
        load(offset..<end)
        return nil
      case .shed(let start):
        drop(before: min(start, end))
        return take(demand: demand)
      }
    }
    move(to: page.offsets.upperBound)
    return .page(page)
  }

  private func load(_ offsets: Range<Int>) {
    guard loader?.isLoading != true else { return }
    loader = PageLoader(of: view.subject, offsets: offsets, port: port) { [unowned self] in wake?()
    }
  }

  private func dropLost() {
    drop(before: view.snapshot.start)
    if offset < view.snapshot.overflowBefore { overflow() }
  }

  private func drop(before end: Int, isOverflow: Bool = true) {
    guard end > offset else { return }
    if isOverflow, failsOnOverflow { return overflow() }
    missed = missed.map { $0 + end - offset }
    move(to: end)
  }

  /// Even if the subscriber cannot be told yet, it holds up the subject no more.
  private func overflow() {
    hasOverflowed = true
    move(to: view.snapshot.end)
  }

  private func move(to target: Int) {
    guard target > offset else { return }
    offset = target
    view.cursorDidMove()
  }
}

extension ReadOptions {
  /// Giving `buffer` or `from` makes a `currentValue` subject queue its values like any other.
  var allowsConflation: Bool { buffer == nil && from == nil }
}
