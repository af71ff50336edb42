import Core
import Log
import Signals

/// A reader of one subject. Buffers, gaps and conflation are all arithmetic on its offset.
///
/// It belongs to the loop of its view. It holds no values, and its offset never goes back.
final class Cursor: Reader {
  enum Placement {
    case at(Int)
    /// Values before this offset were missed, and nobody knows how many.
    case afterUnknownGap(Int)
    /// The store has to find the place. The cursor holds the log from this offset meanwhile.
    case pending(Locator, from: Int)

    var offset: Int {
      switch self {
      case .at(let offset), .afterUnknownGap(let offset), .pending(_, let offset): offset
      }
    }
  }

  /// What its subscriber asked for.
  private struct Policy {
    let mayConflate: Bool
    let failsOnOverflow: Bool
    let readsAhead: Bool
  }

  // Every subscriber has a cursor, so the small fields come together, where they need no padding.
  let view: SubjectView
  /// `nil` once closed.
  var wake: (() -> Void)?
  /// The offset of the next value to hand out.
  private(set) var offset: Int
  /// The values and signals up to this sequence are behind it.
  private var passed: UInt64 = 0
  private var rare = CursorRareState()
  /// Values dropped and not yet told of. `nil` is an unknown number.
  private var missed: Int? = 0
  private let policy: Policy
  /// To be told before anything else.
  var reset: ResetReason?

  /// Whether there has been a time without demand since values were last handed out.
  private var isStarved = false
  private var hasOverflowed = false
  /// Whether a deletion took values that it was owed, so that the subject's own ending is not its.
  private var wasCutShort = false

  /// How much it reads from the store at once.
  var loadSize = UInt16(Page.size)
  var indexInView: Int32 = 0

  /// The table must already have counted this reader in. Without `signalsPassed`, the signals before
  /// its first value are behind it.
  init(
    in view: SubjectView, _ placement: Placement, signalsPassed: UInt64? = nil,
    options: ReadOptions,
    durability: Durability?, wake: @escaping () -> Void
  ) {
    rare.durability = durability
    rare.buffer = options.buffer
    if case .time(let date) = options.from { rare.earliestDate = date }

    self.view = view
    self.wake = wake
    offset = placement.offset
    policy = Policy(
      mayConflate: options.allowsConflation,
      failsOnOverflow: options.overflow == .fail && durability == nil,
      readsAhead: options.readsAhead)
    place(at: placement, signalsPassed: signalsPassed)
    view.add(self)
  }

  var bookmark: Bookmark { rare.locator.map { .merged($0.position) } ?? .subject(position) }

  var isLoading: Bool { rare.locator != nil || rare.loader?.isLoading == true }

  var lag: Int { max(0, view.snapshot.end - max(offset, view.snapshot.start)) }

  var isState: Bool { view.snapshot.isFuture || isConflating }

  var hasSubjects: Bool { wake != nil }

  private var isConflating: Bool { policy.mayConflate && view.snapshot.isCurrentValue }

  /// It lies before any gap that has yet to be told.
  var position: Position {
    view.withSubject { subject, table in
      let place = subject.position(at: offset - (missed ?? 0), in: table.sequencer.history)
      let sequence =
        place.incarnation == Subject.provisional
        ? subject.creationSequence : max(place.sequence, passed)
      return table.sequencer.history.position(
        in: place.incarnation, at: place.offset, after: sequence)
    }
  }

  /// No value before its position has a later sequence.
  var latestSequencePassed: UInt64 {
    let isEvicted = view.withSubject { subject, _ in
      offset > subject.log.start && offset < subject.log.residentStart
    }
    return isEvicted ? view.owner.sequence : position.sequence
  }

  /// Whether the ending is next, after a gap at most.
  var isAtEnd: Bool {
    hasOverflowed
      || (offset == view.snapshot.end && view.snapshot.ending != nil && rare.locator == nil)
  }

  /// The sequence of the last value missed, if that is gone from the log. A reader that resumes from
  /// before it will find the same gap, so this one can wait for its turn.
  var endOfShedGap: UInt64? {
    let snapshot = view.snapshot
    let isGap = offset < snapshot.start || (offset == snapshot.start && missed != 0)
    return isGap && !policy.failsOnOverflow && rare.locator == nil
      ? snapshot.sequenceBeforeStart : nil
  }

  /// The sequence of what comes next, if anything. Any other gap goes as early as it could be, and
  /// so does a value that has yet to be loaded.
  var nextSequence: UInt64? {
    let snapshot = view.snapshot
    let earliest = view.creationSequence + 1
    if let endOfShedGap { return endOfShedGap }
    if hasOverflowed || missed != 0 || rare.locator != nil || offset < lostBefore {
      return earliest
    }
    if hasHeldUpTooLong { return earliest }
    guard offset < snapshot.end else { return snapshot.ending?.sequence }
    if let page = pageAtHand {
      return page.sequence(at: offset - page.start.offset)
    }
    if let first = rare.loader?.first, first.offset == offset { return first.sequence }
    return view.withSubject { subject, _ in
      let log = subject.log
      return offset < log.start ? earliest : max(passed + 1, log.stamp(atLeast: offset).sequence)
    }
  }

  func next(demand: Int) -> Reading? {
    if let reason = reset.take() { return .signal(.reset(reason), from: view.name) }
    if demand == 0 || isStarved { trim() }
    isStarved = demand == 0
    return take(demand: demand)
  }

  func takeRecords(_ body: (Page, Range<Int>) -> Int) {
    guard hasOnlyValuesNext, let page = pageAtHand else { return }
    let start = page.start.offset
    let end = body(page, offset - start..<min(page.offsets.upperBound, view.snapshot.end) - start)
    passed = max(passed, page.sequence(at: end - 1))
    move(to: start + end)
    dropIfPassed(page)
  }

  private var hasOnlyValuesNext: Bool {
    reset == nil && !isStarved && missed == 0 && !hasOverflowed && !hasHeldUpTooLong
      && rare.locator == nil && rare.earliestDate == nil
      && offset >= lostBefore && offset < view.snapshot.end
      && view.snapshot.signals.lastSequence <= passed
  }

  func trimWithoutDemand() {
    isStarved = true
    trim()
  }

  func takeUntoldGap() -> Reading? {
    guard missed != 0 else { return nil }
    defer { missed = 0 }
    view.withSubject { subject, _ in
      subject.readers.missed = subject.readers.missed.saturatingAdding(missed ?? 0)
    }
    let name = view.name
    return .signal(.gap(missed: missed, subject: name.isPrivate ? nil : name), from: name)
  }

  func close() {
    guard wake != nil else { return }
    closeWithoutDetaching()
    view.owner.hub.withTable { $0.detach(view.attachment[$0]) }
  }

  /// Whether a new cursor at the same offset would go on just as this one.
  var isOnlyAnOffset: Bool {
    missed == 0 && !hasOverflowed && rare.locator == nil && rare.pageAhead == nil
      && rare.loader?.holdsNothing(from: offset) != false
  }

  /// Closes the cursor of a reader that the subject is to go on counting.
  func closeWithoutDetaching() {
    wake = nil
    rare.loader.take()?.cancel()
    rare.locator?.cancel()
    noteChangeOfHold()
    view.remove(self)
  }

  /// Where its hold is to go once all that it has handed out so far is committed.
  /// If it is to keep values from an earlier offset, it has to move again with the next seal.
  func sealHold(keeping oldest: Int?) -> HoldMove? {
    rare.durability?.isNoted = false
    if let oldest {
      noteChangeOfHold()
      // A closed cursor has nothing more to read, so it keeps no more than that.
      return rare.durability.map {
        HoldMove(hold: $0.hold, offset: wake == nil ? oldest : min(oldest, offset))
      }
    }
    return rare.durability.map { HoldMove(hold: $0.hold, offset: wake == nil ? nil : offset) }
  }

  /// For a cursor that has to wait its turn among many, which could not all hold a large value.
  func dropOversizedPage() { rare.loader?.dropPage(over: Int(loadSize)) }

  /// Drops what may not wait without demand.
  func trim() {
    guard rare.locator == nil else { return }
    let snapshot = view.snapshot
    if snapshot.isDeleted {
      if offset < snapshot.end, !view.name.isPrivate { wasCutShort = true }
      drop(before: snapshot.end, isOverflow: false)
    } else if isConflating, snapshot.start < snapshot.end {
      move(to: snapshot.end - 1)
    } else if let buffer = rare.buffer, snapshot.end - offset > buffer {
      drop(before: snapshot.end - buffer)
    }
    dropLost()
  }

  /// Drops the last value of a subject that has failed, if no other is left.
  func dropLastBeforeFailure() {
    guard case .failed = view.snapshot.ending?.value, offset + 1 == view.snapshot.end else {
      return
    }
    move(to: view.snapshot.end)
  }

  /// Like `next`, for a caller that decides by itself when to `trim`.
  ///
  /// `nextSequence` may be too low, and another loop may have brought the value back into memory
  /// since. So if the value turns out to be later than `latest`, this returns `nil`, and
  /// `nextSequence` is exact from then on.
  func take(demand: Int, upTo latest: UInt64 = .max) -> Reading? {
    guard rare.locator == nil else { return nil }
    dropLost()
    if hasOverflowed {
      let name = view.name
      return .signal(.completion(.failure(.overflow(of: name))), from: name)
    }
    if missed != 0, demand > 0 || isAtEnd { return takeUntoldGap() }
    var end = view.snapshot.end
    if view.snapshot.signals.lastSequence > passed,
      let stored = view.snapshot.signals.first(after: passed)
    {
      guard stored.offset > offset || missed != 0 else {
        passed = stored.sequence
        return .signal(stored.signal, from: view.name)
      }
      end = stored.offset
    }
    guard offset < view.snapshot.end else { return view.snapshot.ending == nil ? nil : ending }
    guard demand > 0 else { return nil }
    return takePage(at: offset..<offset + min(demand, end - offset), demand: demand, upTo: latest)
  }

  private var ending: Reading? {
    view.snapshot.ending.map {
      .end(wasCutShort ? .deleted : $0.value, subject: view.name, sequence: $0.sequence)
    }
  }

  @inline(never)
  private func takePage(at wanted: Range<Int>, demand: Int, upTo latest: UInt64) -> Reading? {
    guard let page = pageAtHand else { return fetchPage(at: wanted, demand: demand, upTo: latest) }
    return take(wanted, of: page)
  }

  /// The page with the next value, if it has been fetched already.
  private var pageAtHand: Page? {
    if let page = rare.pageAhead, page.offsets.contains(offset) { return page }
    return rare.loader?.page.flatMap { $0.offsets.contains(offset) ? $0 : nil }
  }

  private func fetchPage(at wanted: Range<Int>, demand: Int, upTo latest: UInt64) -> Reading? {
    let end = view.snapshot.end
    let offsets = policy.readsAhead ? offset..<end : wanted
    switch view.owner.slice(
      of: view, offsets: offsets, bytes: policy.readsAhead ? Int(loadSize) : Page.size)
    {
    case .resident(let page):
      if rare.loader != nil { rare.loader.take()?.cancel() }
      let isTooLate = page.sequence(at: 0) > latest
      if isTooLate || (policy.readsAhead && page.records.count > 1) { rare.pageAhead = page }
      return isTooLate ? nil : take(wanted, of: page)
    case .evicted(let evicted):
      rare.loader =
        rare.loader ?? PageLoader(of: view) { [unowned self] in wake?() }
      rare.loader?.load(offset..<min(end, evicted.upperBound), bytes: Int(loadSize))
      return nil
    case .shed(let start):
      drop(before: min(start, end))
      return take(demand: demand, upTo: latest)
    }
  }

  private func take(_ wanted: Range<Int>, of page: Page) -> Reading? {
    if let date = rare.earliestDate, passOver(page.part(at: wanted), before: date) { return nil }
    let reading: Reading
    if policy.readsAhead {
      let record = page.records[offset - page.start.offset]
      reading = .record(record, in: page)
      passed = max(passed, record.sequence)
      move(to: offset + 1)

    } else {
      let isWhole = page.start.offset == offset && page.records.count <= wanted.count
      let part = isWhole ? page : page.part(at: wanted)
      reading = .page(part)
      passed = max(passed, part.sequence(at: part.records.count - 1))
      move(to: part.offsets.upperBound)
    }
    dropIfPassed(page)
    return reading
  }

  private func dropIfPassed(_ page: Page) {
    if offset == page.offsets.upperBound { rare.pageAhead = nil }
    rare.loader?.dropPage(endingAt: offset)
  }

  /// For a reader that starts at a date in the future. Returns whether the page began too early.
  private func passOver(_ page: Page, before date: Timestamp) -> Bool {
    let count = page.records.entries.prefix { page.history.clock.date(of: $0.time) < date }.count
    if count < page.records.count { rare.earliestDate = nil }
    guard count > 0 else { return false }
    passed = max(passed, page.sequence(at: count - 1))
    move(to: offset + count)
    rare.loader?.dropPage(endingAt: offset)
    wake?()
    return true
  }

  /// A durable reader is never failed for being slow.
  private var hasHeldUpTooLong: Bool {
    offset < view.snapshot.overflowBefore && rare.durability == nil
  }

  private var lostBefore: Int { max(view.snapshot.start, rare.loader?.missingBefore ?? 0) }

  private func place(at placement: Placement, signalsPassed: UInt64?) {
    offset = placement.offset
    rare.locator = nil
    passed = signalsPassed ?? view.snapshot.signals.passed(onStartingAt: offset)
    switch placement {
    case .at: break
    case .afterUnknownGap:
      missed = nil
      hasOverflowed = policy.failsOnOverflow
    case .pending(let locator, _):
      rare.locator = locator
      locator.start(in: view.owner) { [unowned self] found in
        place(at: found, signalsPassed: signalsPassed)
        noteChangeOfHold()
        view.cursorDidMove()
        wake?()
      }
    }
  }

  private func dropLost() {
    // A durable reader holds nothing of what it conflates, so what has gone of that is no gap.
    if isConflating, rare.durability != nil { move(to: view.snapshot.start) }
    drop(before: lostBefore)
    if hasHeldUpTooLong { overflow() }
  }

  private func drop(before end: Int, isOverflow: Bool = true) {
    guard end > offset else { return }
    if isOverflow, policy.failsOnOverflow { return overflow() }
    missed = missed.map { $0 + end - offset }
    view.owner.countMissed(end - offset)
    move(to: end)
  }

  /// Even if the subscriber cannot be told yet, it holds up the subject no more.
  private func overflow() {
    hasOverflowed = true
    view.owner.countMissed(max(0, view.snapshot.end - offset))
    move(to: view.snapshot.end)
  }

  private func move(to target: Int) {
    guard target > offset else { return }
    offset = target
    noteChangeOfHold()
    view.cursorDidMove()
  }

  private func noteChangeOfHold() {
    guard let durability = rare.durability, !durability.isNoted else { return }
    rare.durability?.isNoted = true
    durability.reader.cursorDidChange(self, isUrgent: view.snapshot.blocks)
  }
}

extension ReadOptions {
  /// Giving `buffer` or `from` makes a `currentValue` subject queue its values like any other.
  var allowsConflation: Bool { buffer == nil && (from == nil || conflatesDespiteStart) }

  /// Whether `beginsAt` holds for a subject. A reader that may skip to the newest value starts there.
  func mayBeginEarlier(in subject: Subject) -> Bool {
    let kind = subject.settings.kind
    guard !subject.hasOwnSequence, !allowsConflation || !kind.isCurrentValue else { return false }
    let getsLastValues = if case .last = from { true } else { from == nil && kind != .passthrough }
    return !seesOwnPublishes || !getsLastValues
  }

  func resumesWithNewest(of subject: Subject) -> Bool {
    allowsConflation && !resumesExactly && subject.settings.kind.isCurrentValue
  }
}
