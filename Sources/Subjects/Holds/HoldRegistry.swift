import Core
import Log

/// All holds of durable readers, the room that they take, and who waits for that room.
///
/// Held values count against `--max-disk` if the store has them, and otherwise against
/// `--max-memory`. Those beyond retention may take half of that limit. Those within retention
/// cannot be shed either while they are held, so all together may take three quarters.
final class HoldRegistry {
  private struct Room {
    var limit: Int
    var uncommitted = 0
    var beyondRetention = 0

    mutating func count(_ usage: HeldUsage, times factor: Int) {
      uncommitted += factor * usage.uncommitted
      beyondRetention += factor * usage.beyondRetention
    }

    func fits(_ size: Int, isBeyondRetention: Bool) -> Bool {
      uncommitted + size <= limit / 4 * 3
        && (!isBeyondRetention || beyondRetention + size <= limit / 2)
    }
  }

  private var memory: Room
  private var disk: Room
  /// Those of subjects that were deleted, which pass to the next incarnation.
  private var orphans: [Name: SubjectHolds] = [:]
  /// The subjects with holds at which a submission has had to wait.
  private var congested: [ObjectIdentifier: Subject] = [:]

  /// For each reader, in how many subjects it is the slowest and has values to commit.
  private var backlogs: [Name: Int] = [:]
  /// For each reader, what is kept beyond retention in the subjects where it is the slowest.
  private var bytesByReader: [Name: Int] = [:]
  /// For each durable writer on another server that waits for room, where it waits.
  var remoteWaits: [Name: Subject] = [:]

  init(limits: Limits) {
    memory = Room(limit: limits.memory)
    disk = Room(limit: limits.disk)
  }

  var bytesBeyondRetention: Int { memory.beyondRetention + disk.beyondRetention }

  /// The readers that keep values beyond retention or make publishes wait, in no order.
  var costlyBacklogs: [ReaderBacklog] {
    var found: [Name: ReaderBacklog] = [:]
    for (reader, bytes) in bytesByReader {
      found[reader] = ReaderBacklog(reader: reader, bytes: bytes)
    }
    for subject in congested.values where subject.waiters.count > 0 {
      // In a `block` subject, the reader that is waited for may be an ordinary subscriber.
      guard !subject.settings.whenFull.blocks, let reader = blocker(of: subject) else { continue }
      found[reader, default: ReaderBacklog(reader: reader)].blocked += subject.waiters.count
    }
    return Array(found.values)
  }

  /// The size against which the values that the store has are counted.
  var diskLimit: Int {
    get { disk.limit }
    set { disk.limit = newValue }
  }

  /// The holds on a name that has no subject just now.
  func orphans(of name: Name) -> SubjectHolds? { orphans[name] }

  func add(_ hold: RetentionHold, on subject: Subject, at offset: Int) {
    holds(on: subject).set(hold, at: offset)
  }

  /// Moves a hold on, or releases it if there is no offset. Returns the subject that it was on.
  func move(_ hold: RetentionHold, to offset: Int?) -> Subject? {
    guard let holds = hold.holds else { return nil }
    if let offset {
      if !hold.isInherited { holds.set(hold, at: offset) }
      return holds.subject
    }
    holds.remove(hold)
    let subject = holds.subject
    guard holds.isEmpty else { return subject }
    if let subject { discardHolds(of: subject) } else { orphans[holds.name] = nil }
    return subject
  }

  /// Lets go of a deleted subject's values. Its durable readers go on with its next incarnation.
  func subjectDidEnd(_ subject: Subject) {
    guard let holds = subject.holds else { return }
    let orphan = orphans[subject.name] ?? SubjectHolds(on: subject.name)
    holds.pass(to: orphan)
    if !orphan.isEmpty { orphans[subject.name] = orphan }
    discardHolds(of: subject)
  }

  func subjectDidBegin(_ subject: Subject) {
    guard !orphans.isEmpty else { return }
    orphans.removeValue(forKey: subject.name)?.pass(to: holds(on: subject))
  }

  /// For a log that takes the place of another, which its durable readers have yet to find out.
  func passHolds(of old: Subject, to heir: Subject) {
    old.holds?.pass(to: holds(on: heir))
    discardHolds(of: old)
    if heir.holds?.isEmpty == true { discardHolds(of: heir) }
  }

  func setUsage(of holds: SubjectHolds, to usage: HeldUsage) {
    count(holds.usage, times: -1)
    holds.usage = usage
    count(usage, times: 1)
  }

  /// Whether values can be added without taking more room than holds may.
  func hasRoom(for values: ValueBatch, in subject: Subject) -> Bool {
    guard let usage = subject.holds?.usage, let floor = subject.heldFrom else { return true }
    let log = subject.log
    let inFlight = subject.inFlight.volume
    let retention = subject.settings.retention
    let waiting = log.end - floor + inFlight.values
    // A subject whose readers have caught up always takes more, so that a chain of them cannot
    // deadlock.
    guard waiting > 0 || patternReaderBehind(of: subject) != nil else { return true }
    let bytes = inFlight.bytes + values.bytes.count
    let isBeyondRetention =
      usage.beyondRetention > 0 || waiting + values.count > retention.values
      || log.tail.bytes - subject.mark(nearestTo: floor).bytes + bytes > retention.bytes
    let size = usage.size(ofValues: inFlight.values + values.count, bytes: bytes)
    return (usage.isOnDisk ? disk : memory).fits(size, isBeyondRetention: isBeyondRetention)
  }

  /// The reader on whose account a publish to the subject waits.
  func blocker(of subject: Subject) -> Name? {
    let isCaughtUp = subject.heldFrom == subject.log.end
    return (isCaughtUp ? patternReaderBehind(of: subject) : nil) ?? subject.slowestDurableReader
  }

  /// A reader of a pattern has not caught up while it is behind in any subject. Otherwise each new
  /// subject could take more room.
  private func patternReaderBehind(of subject: Subject) -> Name? {
    subject.holds?.patternHolds.first { backlogs[$0.reader] != nil }?.reader
  }

  func noteWait(at subject: Subject) {
    if subject.holds != nil { congested[ObjectIdentifier(subject)] = subject }
  }

  func hasWaiters(at subject: Subject) -> Bool { congested[ObjectIdentifier(subject)] != nil }

  /// The subjects to look at again, now that there may be room. Whoever still waits is noted anew.
  func takeCongested() -> [Subject] {
    defer { congested = [:] }
    return congested.values.sorted { $0.incarnation < $1.incarnation }
  }

  /// For each durable writer on this server that waits for room, where it waits.
  var localWaits: [Name: Subject] {
    var waits: [Name: Subject] = [:]
    for subject in congested.values.sorted(by: { $0.incarnation < $1.incarnation }) {
      for author in subject.waiters.overtaking.compactMap(\.change.durableWrite?.author) {
        waits[author] = subject
      }
    }
    return waits
  }

  /// Whether a writer that waited for this subject's readers would be waiting for itself, as in a loop.
  func isWaitCircular(for writer: Name, at subject: Subject) -> Bool {
    var next: Subject? = subject
    var seen: Set<Name> = []
    let waits = localWaits
    while let reader = next.flatMap(blocker), seen.insert(reader).inserted {
      if reader == writer { return true }
      next = waits[reader] ?? remoteWaits[reader]
    }
    return false
  }

  private func holds(on subject: Subject) -> SubjectHolds {
    let holds = subject.holds ?? SubjectHolds(on: subject.name)
    holds.subject = subject
    subject.holds = holds
    return holds
  }

  private func discardHolds(of subject: Subject) {
    if let holds = subject.holds.take() { setUsage(of: holds, to: HeldUsage()) }
  }

  private func count(_ usage: HeldUsage, times factor: Int) {
    usage.isOnDisk ? disk.count(usage, times: factor) : memory.count(usage, times: factor)
    guard usage.uncommitted > 0, let reader = usage.slowestReader else { return }
    let count = backlogs[reader, default: 0] + factor
    backlogs[reader] = count > 0 ? count : nil
    guard usage.beyondRetention > 0 else { return }
    let bytes = bytesByReader[reader, default: 0] + factor * usage.beyondRetention
    bytesByReader[reader] = bytes > 0 ? bytes : nil
  }
}
