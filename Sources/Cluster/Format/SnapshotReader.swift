import Core
import Journal
import Log
import Subjects
import Users

/// Fills a node's empty state from a snapshot of either journal format.
struct SnapshotReader {
  private let state: ReplicatedState
  private var unpacker: Unpacker

  init(of snapshot: [UInt8], into state: ReplicatedState) {
    self.state = state
    unpacker = Unpacker(snapshot)
  }

  private var table: SubjectTable { state.table }

  mutating func restore() throws {
    let first = try unpacker.number()
    let isFormat1 = first != SnapshotWriter.format2Marker
    try table.sequencer.resume(
      sequence: isFormat1 ? first : unpacker.take(), lastIncarnation: unpacker.take(),
      lastCommitTime: unpacker.take())
    try isFormat1 ? restoreFormat1() : restoreFormat2()
  }

  private mutating func restoreFormat2() throws {
    table.sequencer.adopt(try unpacker.take())
    try state.restore(
      members: unpacker.take(), adminToken: unpacker.take(), compaction: unpacker.take())
    state.pipelines.restore(try unpacker.take())
    state.revocations.restore(from: state.pipelines.shared.keyedState)
    state.archive.restore(try unpacker.take())
    let holds = try unpacker.take(ReplicatedHolds.Shared.self)
    let floors = try unpacker.take(ReplicatedFloors.Shared.self)
    try restoreCatalog(forgotten: unpacker.take())
    while !unpacker.isAtEnd {
      let snapshot = try unpacker.take(SubjectSnapshot.self)
      let (log, index, overdue) = try LogSnapshot.restore(from: &unpacker)
      let subject = restore(snapshot, with: log)
      subject.storage.overdue = overdue
      state.archive.setIndex(index, of: subject)
    }
    // Nothing may be shed for want of a floor or a hold that has yet to be restored.
    table.retention.isSuspended = true
    state.holds.restore(holds)
    state.floors.restore(floors)
    table.retention.isSuspended = false
    for subject in table.catalog.subjects { table.retention.apply(to: subject) }
  }

  /// Format 1 has all retained values in the snapshot. The first compaction moves them to the archive.
  private mutating func restoreFormat1() throws {
    let members = try unpacker.take(Membership.self)
    var pipelines = try ReplicatedPipelines.Shared(
      definitions: unpacker.take(), version: unpacker.take())
    for _ in 0..<(try unpacker.count()) {
      let name = try unpacker.take(Name.self)
      let lease = try Lease(format1From: &unpacker)
      pipelines.leases[name] = lease
      for edit in try unpacker.takeFormat1Checkpoint(of: lease.log) {
        pipelines.keyedState.apply(edit)
      }
    }
    pipelines.lastTerm = try unpacker.take()
    state.pipelines.restore(pipelines)
    let adminToken = try unpacker.take(String?.self)
    // The journal's growth and the entry of the snapshot before.
    for _ in 0..<2 { _ = try unpacker.number() }
    // It knows only the latest sequence among the subjects that it has forgotten.
    try restoreCatalog(forgotten: FoldedTombstones(anyNameUpTo: unpacker.take()))

    let subjects = try unpacker.take([SubjectSnapshot].self)
    var logs: [UInt64: RecordLog] = [:]
    while !unpacker.isAtEnd { try readFormat1Records(into: &logs) }
    for snapshot in subjects { restore(snapshot, with: logs[snapshot.incarnation]) }
    var compaction = CompactionProgress()
    compaction.end.weight = table.retention.memory.used
    state.restore(members: members, adminToken: adminToken, compaction: compaction)
  }

  @discardableResult
  private func restore(_ snapshot: SubjectSnapshot, with log: RecordLog?) -> Subject {
    let subject = snapshot.subject(with: log)
    state.presence.restore(snapshot.readingNodes, of: subject)
    table.lifecycle.restore(subject)
    return subject
  }

  private mutating func restoreCatalog(forgotten: FoldedTombstones) throws {
    table.catalog.tombstones = TombstoneLog(try unpacker.take(), forgotten: forgotten)
    for defaults in try unpacker.take([DefinitionChange.SubjectDefinition].self) {
      table.catalog.setDefaults(defaults.settings, for: defaults.pattern)
    }
    for _ in 0..<(try unpacker.count()) {
      let key = try IdempotencyKeys.Key(incarnation: unpacker.take(), text: unpacker.take())
      let expiry = try unpacker.take(Timestamp.self)
      let position = try table.sequencer.history.position(
        in: key.incarnation, at: unpacker.take(), after: unpacker.take())
      let receipt = try Receipt(position: position, count: unpacker.take(), didEnd: unpacker.take())
      table.keys.commit(key, digest: try unpacker.take(), receipt: receipt, expiring: expiry)
    }
  }

  /// Reads one piece of one log. If it does not follow the last, the records between were shed.
  private mutating func readFormat1Records(into logs: inout [UInt64: RecordLog]) throws {
    let incarnation = try unpacker.number()
    let start = try unpacker.take(Mark.self)
    let log =
      logs[incarnation].flatMap { $0.end == start.offset ? $0 : nil }
      ?? RecordLog(head: start, tail: start)
    logs[incarnation] = log
    for _ in 0..<(try unpacker.count()) {
      let sequence = try unpacker.number()
      let time = try unpacker.take(Timestamp.self)
      let provenance = Provenance(bits: try unpacker.number())
      log.append(
        Record(
          bytes: Array(try unpacker.blob()), offset: log.end, sequence: sequence, time: time,
          provenance: provenance))
    }
  }
}
