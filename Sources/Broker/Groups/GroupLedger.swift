import Core
import JQ
import JSON
import Log
import Signals
import Subjects

/// What has become of each of a group's values: unread, pending, acknowledged or dead.
///
/// It reads the source only as far as it has to, so a backlog stays in its logs. It knows nothing of
/// workers' takes or of requests, and `Group` decides when to commit what has changed here.
final class GroupLedger {
  /// With less than this dead, a group goes on whatever the others have.
  private static let deadAllowance = 1 << 20

  /// How much of a value is copied or parsed in one of `Group`'s steps.
  static let bytesPerStep = 256

  var definition: GroupDefinition
  let pending = PendingValues()
  let dead: DeadValues
  let source: GroupSource
  private(set) var progress: GroupProgress
  private let cipher: DeliveryCipher
  private let context: LoopContext
  private let didChange: () -> Void
  /// The sequence of the last value that it has read.
  private var lastRead: UInt64
  /// The keys of settled values. They pass on only with the commit, so that a crash cannot bring a
  /// value back after the next of its key.
  private var keysToRelease: [Int] = []
  private lazy var evaluator = Evaluator(
    limits: context.limits, now: { [loop = context.loop] in loop.date.seconds },
    random: context.services.random)

  /// `didChange` is called when there is something to commit.
  init(
    _ record: GroupRecord, restoring saved: KeyedState.Sections, reading source: GroupSource,
    in context: LoopContext,
    didChange: @escaping () -> Void
  ) {
    definition = record.definition
    self.source = source
    self.context = context
    self.didChange = didChange
    cipher = DeliveryCipher(key: record.idKey)
    progress = GroupProgress(restoring: saved)
    dead = DeadValues(restoring: saved, countedIn: context.broker.groups.deadBytes)
    lastRead = progress.settled.floor
    let place = progress.origin.map { context.subjects.readers.bookmark($0, passing: lastRead) }
    source.open(from: definition.from, after: place)
    for entry in dead.retried.values.sorted(by: { $0.sequence < $1.sequence }) {
      admit(retried: entry)
    }
  }

  var status: GroupStatus {
    var status = GroupStatus()
    status.waiting = source.lag + pending.count - pending.deliveredCount
    status.pending = pending.deliveredCount
    status.acked = progress.acked
    status.dead = dead.count
    return status
  }

  /// While dead values take too much memory, the backlog stays in its logs, where it counts as held.
  var hasRoomForDead: Bool {
    dead.footprint < Self.deadAllowance
      || context.broker.groups.deadBytes.value < context.limits.memory / 4
  }

  /// The room may all be taken by values that are being retried, and that wait for a dying one's key. So
  /// there is always room for one dead value, which the admin can then drop.
  var maySetAside: Bool { hasRoomForDead || dead.count == 0 }

  /// Whether it may read another value.
  private var hasRoom: Bool { pending.count < definition.maxPending && hasRoomForDead }

  /// Whether it should read although no worker is waiting: to pass over what was settled before a
  /// restart, or to find the values whose keys fail.
  var wantsToReadAhead: Bool {
    lastRead < progress.settled.ceiling || (definition.key != nil && pending.hasRoomForBytes)
  }

  /// The sequences of these ids, or `nil` if one is not of this group.
  func sequences(of ids: [DeliveryID]) -> [UInt64]? {
    let (epochs, last) = context.subjects.directory.ordering
    let sequences = ids.compactMap { cipher.sequence(in: $0, upTo: last, of: epochs) }
    return sequences.count == ids.count ? sequences : nil
  }

  /// The source tells of a deletion only if it has yet to read its log to the end.
  func isStillLogged(_ value: PendingValue) -> Bool {
    value.place.map { context.subjects.directory.contains($0.position, in: $0.log) } ?? true
  }

  // MARK: - Reading

  /// Takes one event from the source. Returns the steps that it took, or `nil` if there was none.
  func read(demand: Bool) -> Int? {
    let event = source.next(demand: demand && hasRoom)
    if event == nil || lastRead == 0, progress.origin == nil { noteOrigin(before: event) }
    switch event {
    case nil: return nil
    case .loss(let log, let sequence):
      let lost = pending.all.filter { $0.place?.log == log && $0.sequence <= sequence }
      for value in lost { lose(value) }
      didChange()
      return 1 + pending.count
    case .value(let record, let page):
      let sequences = min(lastRead + 1, record.sequence)..<record.sequence + 1
      lastRead = record.sequence
      guard !progress.settled.contains(record.sequence), !dead.hasCopy(of: record.sequence)
      else {
        progress.settled.insert(sequences)
        didChange()
        return 1
      }
      let value = PendingValue(
        id: cipher.id(of: record.sequence, in: page.position(after: record).epoch),
        sequences: sequences,
        stream: source.stream(of: page), time: page.date(of: record),
        place: (page.subject, page.position(before: record)), bytes: record.bytes)
      return admit(value)
    }
  }

  /// Dead values that are being retried stay pending, since no log has them.
  func seek(to start: ReadOptions.Start) {
    for value in pending.all.filter({ $0.place != nil }) { withdraw(value) }
    progress = GroupProgress()
    lastRead = 0
    source.open(from: start)
    noteOrigin(before: nil)
  }

  // MARK: - Settling

  /// Returns whether it was not acknowledged before.
  func acknowledge(_ sequence: UInt64) -> Bool {
    let wasDead = dead.hasCopy(of: sequence)
    if wasDead { dead.remove(sequence) }
    if let value = pending[sequence] {
      settle(value)
    } else if sequence > lastRead, !progress.settled.contains(sequence) {
      // It was delivered before a restart or a seek, and has yet to be read again.
      progress.settled.insert(sequence..<sequence + 1)
    } else if !wasDead {
      return false
    }
    progress.acked += 1
    didChange()
    return true
  }

  /// The value must have its bytes.
  func setAside(_ value: PendingValue, because error: StreamError) {
    guard var delivery = value.delivery else { return }
    delivery.error = error
    let isDurable = value.place.map {
      context.subjects.directory.status(of: $0.log)?.settings.isDurable == true
    }
    dead.insert(
      DeadValues.Entry(
        sequence: value.sequence, delivery: delivery,
        isDurable: isDurable ?? (dead.retried[value.sequence]?.isDurable == true)))
    settle(value)
    didChange()
  }

  /// For a value whose log has gone.
  func lose(_ value: PendingValue) {
    context.subjects.views.countMissed(1)
    settle(value)
    didChange()
  }

  /// Returns whether it was dead.
  func retry(_ sequence: UInt64) -> Bool {
    guard dead.contains(sequence), var entry = dead.remove(sequence) else { return false }
    entry.delivery.error = nil
    dead.insert(entry)
    admit(retried: entry)
    didChange()
    return true
  }

  /// Returns whether it was dead.
  func drop(_ sequence: UInt64) -> Bool {
    guard dead.contains(sequence) else { return false }
    dead.remove(sequence)
    progress.settled.insert(sequence..<sequence + 1)
    didChange()
    return true
  }

  /// Gives what has changed. Once that is stored, keys pass on and the logs let go of what is settled.
  func takeChanges(for owner: String, isStored: Bool) -> GroupCommitter.Contents {
    let moveHolds = source.holds.seal(keeping: pending.oldestOffsets)
    let keys = keysToRelease
    keysToRelease = []
    let deadEdits = dead.takeEdits(for: owner)
    return (
      isStored ? deadEdits + [progress.edit(for: owner)] : [],
      { [pending] in
        moveHolds()
        for key in keys { pending.release(key: key) }
      }
    )
  }

  // MARK: -

  private func noteOrigin(before event: GroupSource.Event?) {
    if case .value(let record, let page) = event {
      progress.origin = Bookmark(after: page.position(before: record))
    } else {
      progress.origin = source.bookmark
    }
    if progress.origin != nil { didChange() }
  }

  private func admit(retried entry: DeadValues.Entry) {
    let delivery = entry.delivery
    admit(
      PendingValue(
        id: delivery.id, sequences: entry.sequence..<entry.sequence + 1, stream: delivery.stream,
        time: delivery.time,
        place: nil, bytes: delivery.value))
  }

  /// Returns the steps that it took.
  @discardableResult
  private func admit(_ value: PendingValue) -> Int {
    guard let program = definition.key?.program, let bytes = value.bytes else {
      pending.add(value)
      return 1
    }
    var failure: String?
    do {
      value.key = try program.first(JSON(minified: bytes), variables: [], in: evaluator)?.hashValue
      if value.key == nil { failure = "The key gave no result." }
    } catch {
      failure = error.message
    }
    pending.add(value)
    if let failure { setAside(value, because: StreamError(code: "expression", message: failure)) }
    return 1 + evaluator.stepsUsed / 16 + bytes.count / Self.bytesPerStep
  }

  private func settle(_ value: PendingValue) {
    progress.settled.insert(value.sequences)
    withdraw(value)
  }

  private func withdraw(_ value: PendingValue) {
    if let key = pending.remove(value) { keysToRelease.append(key) }
  }
}
