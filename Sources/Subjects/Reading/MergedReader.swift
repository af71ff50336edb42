import Core
import Log
import Signals

/// A reader of every subject that matches some patterns, in the order of publishing.
///
/// It has a cursor for each subject, and keeps those with something to tell in a heap by sequence.
/// A subject with nothing new costs it nothing.
final class MergedReader: Reader {
  private final class Member: HeapElement {
    let cursor: Cursor
    var heapIndex: Int?
    var isWoken = false
    var isUntrimmed = false

    init(_ cursor: Cursor) { self.cursor = cursor }

    var id: ObjectIdentifier { ObjectIdentifier(cursor.view) }
    var incarnation: UInt64 { cursor.view.snapshot.incarnation }
    var name: Name { cursor.view.name }
  }

  /// What all members together may hold of records that they have loaded ahead.
  private static let loadBudget = 8 << 20

  let watch: Watch
  /// To be told before anything else.
  private var reset: ResetReason?
  private var hasUnknownGap: Bool
  /// Subjects that went away while the subscriber was away, each told at its sequence.
  private var tombstones = Deque<Tombstone>()
  private let views: LoopViews
  private let durableReader: DurableReader?
  private var wake: (() -> Void)?
  private var progress: MergeProgress

  private var members: [ObjectIdentifier: Member] = [:]
  private var ready = Heap<UInt64, Member>()
  private var woken: [Member] = []
  /// Members that have changed since `buffer` was last applied to them.
  private var untrimmed: [Member] = []
  /// Members whose ending is next, which needs no demand.
  private var ended = Deque<Member>()
  private var isStarved = false

  init(
    of selection: PatternSelection, from start: MergeStart, progress: MergeProgress,
    for durableReader: DurableReader?, in views: LoopViews, wake: @escaping () -> Void
  ) {
    watch = Watch(of: selection, for: durableReader?.name, inbox: views.inbox)
    reset = start.reset
    hasUnknownGap = start.hasUnknownGap
    for tombstone in start.tombstones { tombstones.append(tombstone) }
    self.progress = progress
    self.durableReader = durableReader
    self.views = views
    self.wake = wake
    watch.reader = self
  }

  var bookmark: Bookmark {
    // A reader with nothing left to tell has passed what happened to other subjects as well.
    if woken.isEmpty, ready.count == 0, tombstones.isEmpty, !hasUnknownGap, wake != nil {
      progress.pass(views.sequence)
    }
    var position = progress.position
    position.note(lastStored: views.storedSequence)
    return .merged(position)
  }

  var isState: Bool { false }

  var hasSubjects: Bool { !members.isEmpty }

  /// Called outside the lock, once it has all the subjects that there are.
  func didOpen() { requeueWoken() }

  var lag: Int { members.values.reduce(0) { $0.saturatingAdding($1.cursor.lag) } }

  var isLoading: Bool { !isStarved && ready.first?.element.cursor.isLoading == true }

  /// Takes in a subject, whose table must already have counted this reader in.
  func add(_ view: SubjectView, _ placement: Cursor.Placement, hold: Guarded<RetentionHold>?) {
    let member = Member(
      Cursor(
        in: view, placement, options: watch.selection.options(for: view.name),
        durability: Cursor.Durability(of: durableReader, hold: hold)
      ) {})
    member.cursor.wake = { [unowned self, unowned member] in
      note(member)
      wake?()
    }
    members[member.id] = member
    note(member)
  }

  func next(demand: Int) -> Reading? {
    if let reason = reset.take() { return .signal(.reset(reason), from: nil) }
    if hasUnknownGap {
      hasUnknownGap = false
      return .signal(.gap(missed: nil, subject: nil), from: nil)
    }
    if demand == 0 || isStarved { trim() }
    isStarved = demand == 0
    requeueWoken()

    while let (sequence, member) = ready.first {
      if let tombstone = tombstones.first, tombstone.sequence < sequence { break }
      guard member.cursor.nextSequence ?? .max <= sequence else {
        requeue(member)
        continue
      }
      guard demand > 0 else { return nextEnding() }
      return take(from: member, demand: 1, isInTurn: true)
    }
    guard let tombstone = tombstones.popFirst() else { return demand == 0 ? nextEnding() : nil }
    // Those that a restart left have one sequence, and an id that has passed it has seen them all.
    if tombstones.first?.sequence != tombstone.sequence { progress.pass(tombstone.sequence) }
    return .signal(.reset(.restarted), from: tombstone.name)
  }

  func hold() {
    isStarved = true
    trim()
  }

  func takeUntoldGap() -> Reading? {
    requeueWoken()
    while let (_, member) = ready.first {
      ready.remove(member)
      if let gap = member.cursor.takeUntoldGap() { return gap }
    }
    return nil
  }

  func close() {
    guard wake.take() != nil else { return }
    views.withFreshTable { $1.readers.remove(watch) }
    for member in members.values { member.cursor.close() }
    members = [:]
  }

  private func nextEnding() -> Reading? {
    while let member = ended.first {
      if members[member.id] != nil { return take(from: member, demand: 0, isInTurn: false) }
      ended.popFirst()
    }
    return nil
  }

  private func take(from member: Member, demand: Int, isInTurn: Bool) -> Reading? {
    let cursor = member.cursor
    let endOfShedGap = isInTurn ? cursor.endOfShedGap : nil
    cursor.loadSize = UInt16(min(Page.size, Self.loadBudget / members.count))
    guard let reading = cursor.take(demand: demand) else { return nil }
    switch reading {
    case .page(let page):
      progress.dropLead(of: member.incarnation)
      progress.pass(page.sequence(at: 0))
    case .record(let record, _):
      progress.dropLead(of: member.incarnation)
      progress.pass(record.sequence)
    case .signal(.completion, _):
      progress.lead(member.incarnation, to: Int(UInt64.maxIDField), until: views.sequence)
    case .signal:
      if let endOfShedGap { progress.pass(endOfShedGap) }
      progress.lead(
        member.incarnation, to: cursor.position.offset, until: cursor.latestSequencePassed)
    case .end(_, _, let sequence):
      if isInTurn || ready.first?.element === member {
        progress.pass(sequence)
      } else {
        progress.lead(member.incarnation, to: cursor.offset + 1, until: sequence)
      }
    }
    switch reading {
    case .end, .signal(.completion, _): remove(member)
    default: note(member)
    }
    return reading
  }

  private func remove(_ member: Member) {
    ready.remove(member)
    members[member.id] = nil
    member.cursor.close()
  }

  private func note(_ member: Member) {
    if !member.isWoken { woken.append(member) }
    if !member.isUntrimmed { untrimmed.append(member) }
    member.isWoken = true
    member.isUntrimmed = true
  }

  private func trim() {
    for member in untrimmed where members[member.id] != nil {
      member.cursor.trim()
      if member.cursor.view.snapshot.ending != nil, watch.selection.failsAhead(with: member.name) {
        member.cursor.dropLastBeforeFailure()
      }
      member.isUntrimmed = member.cursor.isAtEnd
      if member.cursor.isAtEnd { ended.append(member) }
      requeue(member)
    }
    untrimmed.removeAll(keepingCapacity: true)
  }

  private func requeueWoken() {
    for member in woken where members[member.id] != nil {
      member.isWoken = false
      requeue(member)
    }
    woken.removeAll(keepingCapacity: true)
    // Without a time of no demand, nothing else would let go of the members that have ended.
    if untrimmed.count > 2 * members.count + 16 { untrimmed.removeAll { members[$0.id] == nil } }
    while let member = ended.first, members[member.id] == nil { ended.popFirst() }
  }

  private func requeue(_ member: Member) {
    if let sequence = member.cursor.nextSequence {
      ready.set(member, key: sequence)
      if ready.first?.element !== member { member.cursor.dropOversizedPage() }
    } else {
      ready.remove(member)
    }
  }
}
