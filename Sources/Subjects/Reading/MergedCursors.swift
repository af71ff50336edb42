import Core
import Log

/// A merged reader's places in all of its subjects, in the order of what each has to tell next.
///
/// It has cursors in a few subjects, and rests in the others. A subject gets a cursor again when it
/// changes or when its turn comes. So a subject with nothing new costs the reader nothing.
final class MergedCursors {
  final class Member: HeapElement {
    let cursor: Cursor
    var heapIndex: Int?
    /// Cleared when it is removed or comes to rest. It may still be in one of the lists.
    fileprivate var isLive = true
    fileprivate var isWoken = false
    fileprivate var isUntrimmed = false

    fileprivate init(_ cursor: Cursor) { self.cursor = cursor }
  }

  /// About what a cursor takes, with its member and their places in the tables.
  private static let cursorSize = 384

  /// Called when there may be more to tell.
  var wake: (() -> Void)?
  private let selection: PatternSelection
  /// It has a hold in each subject, and so never rests.
  private let durableReader: DurableReader?
  private let keptCursors: Int
  private var members: [SubjectView: Member] = [:]
  private var resting = RestingPlaces()
  /// The incarnations that it has stopped reading although they have not ended.
  private var abandoned: Set<UInt64> = []
  /// The members that have something to tell, by its sequence.
  private var ready = Heap<UInt64, Member>()
  private var woken: [Member] = []
  /// Members that have changed since `buffer` was last applied to them.
  private var untrimmed: [Member] = []
  /// Members whose ending is next, which needs no demand.
  private var ended = Deque<Member>()

  init(of selection: PatternSelection, for durableReader: DurableReader?, limits: Limits) {
    keptCursors = limits.cursorsPerReader
    self.selection = selection
    self.durableReader = durableReader
  }

  var cursorCount: Int { members.count }
  var subjectCount: Int { members.count + resting.count }
  var hasNothingToTell: Bool { woken.isEmpty && ready.count == 0 && !resting.hasUnread }
  var footprint: Int { members.count * Self.cursorSize + resting.footprint }

  var lag: Int {
    members.values.reduce(restingLags.reduce(0, +)) { $0.saturatingAdding($1.cursor.lag) }
  }

  var restingLags: some Sequence<Int> { resting.lags }

  func restingLag(in view: SubjectView) -> Int {
    resting.offset(in: view).map { view.snapshot.end - $0 } ?? 0
  }

  /// The member that is next in the order, once `requeueWoken` has been called. Its key is a lower
  /// bound on the sequence of what it has to tell.
  var first: (key: UInt64, element: Member)? { ready.first }

  // MARK: - Adding and removing subjects

  /// Takes in a subject that has counted the reader in. It is called under the hub's lock.
  func add(
    _ subject: Subject, through view: SubjectView, at placement: Cursor.Placement,
    hold: Guarded<RetentionHold>?
  ) {
    guard mayRest, case .at(let offset) = placement, canRest(at: offset, in: view) else {
      return addCursor(in: view, at: placement, hold: hold)
    }
    let next = offset < subject.log.end ? subject.log.stamp(atLeast: offset).sequence : nil
    resting.add(view, at: offset, nextSequence: next)
  }

  private func addCursor(
    in view: SubjectView, at placement: Cursor.Placement, hold: Guarded<RetentionHold>? = nil
  ) {
    note(makeMember(in: view, at: placement, hold: hold))
  }

  /// For a subject that matches and has not ended, but that the reader has stopped reading.
  func abandon(incarnation: UInt64) { abandoned.insert(incarnation) }

  /// Brings the place in a subject up to date if the reader rests there, which may take a cursor.
  func viewDidChange(_ change: ViewChange) {
    let view = change.view
    guard rests(in: view) else { return }
    let unread = resting.offset(in: view)
    let offset = unread ?? change.oldEnd
    if !canRest(at: offset, in: view) {
      addCursor(in: view, at: .at(offset))
      resting.remove(view)
    } else if unread == nil, let sequence = change.firstNewSequence {
      resting.noteUnread(in: view, from: offset, sequence: sequence)
    } else {
      return
    }
    wake?()
  }

  func remove(_ member: Member) {
    let view = member.cursor.view
    if view.snapshot.ending == nil { abandon(incarnation: view.snapshot.incarnation) }
    drop(member)
    member.cursor.close()
  }

  /// Leaves every subject in which the reader has no cursor, and returns their views. `views` gives
  /// those of all subjects that match and have not ended.
  func stopResting(among views: () -> [SubjectView]) -> [SubjectView] {
    guard resting.count > 0 else { return [] }
    let left = Set(views()).filter(rests)
    for view in left { resting.remove(view) }
    return Array(left)
  }

  func closeCursors() {
    for member in members.values {
      drop(member)
      member.cursor.close()
    }
    woken = []
    untrimmed = []
    ended = Deque()
  }

  // MARK: - Keeping the order

  /// Has a member looked at again, because its subject has changed or its cursor has moved.
  func note(_ member: Member) {
    if !member.isWoken { woken.append(member) }
    if !member.isUntrimmed { untrimmed.append(member) }
    member.isWoken = true
    member.isUntrimmed = true
  }

  func requeueWoken() {
    for member in woken where member.isLive {
      member.isWoken = false
      place(member)
    }
    woken.removeAll(keepingCapacity: woken.count <= keptCursors)
    // Only `trim` empties this list, and a reader that always has demand never calls that.
    if untrimmed.count > 2 * members.count + 16 { untrimmed.removeAll { !$0.isLive } }
    while ended.first?.isLive == false { ended.popFirst() }
    wakeEarlierSubjects()
  }

  /// For a member that is first by a sequence that was too low.
  func requeue(_ member: Member) {
    place(member)
    wakeEarlierSubjects()
  }

  /// Takes the first member out of the order for good.
  func popFirst() -> Member? {
    guard let member = ready.first?.element else { return nil }
    ready.remove(member)
    return member
  }

  /// A member whose ending is next, wherever it is in the order.
  func firstEnded() -> Member? {
    while ended.first?.isLive == false { ended.popFirst() }
    return ended.first
  }

  /// Drops, in each subject that has changed, what may not wait without demand.
  func trim() {
    for member in untrimmed where member.isLive {
      let cursor = member.cursor
      cursor.trim()
      if cursor.view.snapshot.ending != nil, selection.failsAhead(with: cursor.view.name) {
        cursor.dropLastBeforeFailure()
      }
      member.isUntrimmed = cursor.isAtEnd
      if cursor.isAtEnd { ended.append(member) }
      place(member)
    }
    untrimmed.removeAll(keepingCapacity: untrimmed.count <= keptCursors)
    requeueWoken()
  }

  private func place(_ member: Member) {
    let cursor = member.cursor
    let sequence = cursor.nextSequence
    if let sequence { ready.set(member, key: sequence) } else { ready.remove(member) }
    guard ready.first?.element !== member else { return }
    cursor.dropOversizedPage()
    guard members.count > keptCursors, mayRest, cursor.isOnlyAnOffset,
      canRest(at: cursor.offset, in: cursor.view)
    else { return }
    resting.add(cursor.view, at: cursor.offset, nextSequence: sequence)
    drop(member)
    cursor.closeWithoutDetaching()
  }

  /// Makes sure that no subject in which the reader rests comes before the first member.
  private func wakeEarlierSubjects() {
    while let (view, offset) = resting.next(before: ready.first?.key ?? .max) {
      let member = makeMember(in: view, at: .at(offset), hold: nil)
      resting.remove(view)
      place(member)
    }
  }

  private var mayRest: Bool { durableReader == nil && members.count >= keptCursors }

  /// It is meaningful only for a subject that matches and had not ended at the last refresh.
  private func rests(in view: SubjectView) -> Bool {
    members[view] == nil && !abandoned.contains(view.snapshot.incarnation)
  }

  /// Whether a cursor at that offset would have nothing to do until its turn comes.
  private func canRest(at offset: Int, in view: SubjectView) -> Bool {
    let snapshot = view.snapshot
    guard snapshot.ending == nil, offset >= snapshot.start, offset <= snapshot.end else {
      return false
    }
    let unread = snapshot.end - offset
    guard unread > 0 else { return true }
    let options = selection.options(for: view.name)
    let allowed = options.allowsConflation && snapshot.isCurrentValue ? 1 : options.buffer ?? .max
    return !snapshot.blocks && unread <= allowed
  }

  private func makeMember(
    in view: SubjectView, at placement: Cursor.Placement, hold: Guarded<RetentionHold>?
  ) -> Member {
    let member = Member(
      Cursor(
        in: view, placement, options: selection.options(for: view.name),
        durability: Cursor.Durability(of: durableReader, hold: hold)
      ) {})
    member.cursor.wake = { [unowned self, unowned member] in
      note(member)
      wake?()
    }
    members[view] = member
    return member
  }

  private func drop(_ member: Member) {
    member.isLive = false
    ready.remove(member)
    members[member.cursor.view] = nil
  }
}
