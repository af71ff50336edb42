import Core
import Journal
import Log
import Subjects

/// Fills a node's empty state from a snapshot of either journal format.
struct SnapshotReader {
  private let state: ReplicatedState
  private var unpacker: Unpacker
  private var isFormat1 = false

  init(of snapshot: [UInt8], into state: ReplicatedState) {
    self.state = state
    unpacker = Unpacker(snapshot)
  }

  private var table: SubjectTable { state.table }

  mutating func restore() throws {
    let first = try unpacker.number()
    isFormat1 = first != SnapshotWriter.format2Marker
    try table.sequencer.resume(
      sequence: isFormat1 ? first : unpacker.take(), lastIncarnation: unpacker.take(),
      lastCommitTime: unpacker.take())
    try restoreMembersAndPipelines()

    // Format 1 knows only the latest sequence among the subjects that it has forgotten.
    let forgotten = try isFormat1 ? FoldedTombstones(anyNameUpTo: unpacker.take()) : unpacker.take()
    table.catalog.tombstones = TombstoneLog(try unpacker.take(), forgotten: forgotten)
    for defaults in try unpacker.take([DefinitionChange.SubjectDefinition].self) {
      table.catalog.setDefaults(defaults.settings, for: defaults.pattern)
    }
    try restoreKeys()

    let subjects = try unpacker.take([SubjectSnapshot].self)
    var logs: [UInt64: RecordLog] = [:]
    while !unpacker.isAtEnd { try readRecords(into: &logs) }
    for snapshot in subjects {
      let subject = snapshot.subject(with: logs[snapshot.incarnation])
      state.presence.restore(snapshot.readingNodes, of: subject)
      table.lifecycle.restore(subject)
    }
    table.eviction.enforceLimit()
  }

  private mutating func restoreMembersAndPipelines() throws {
    let members = try unpacker.take(Membership.self)
    var pipelines = try ReplicatedPipelines.Shared(
      definitions: unpacker.take(), version: unpacker.take())
    for _ in 0..<(try unpacker.count()) {
      let name = try unpacker.take(Name.self)
      let lease = try Lease(
        log: unpacker.take(), isManual: unpacker.take(), isConnected: unpacker.take(),
        holder: unpacker.take(), term: unpacker.take())
      pipelines.leases[name] = lease
      guard isFormat1 else { continue }
      for edit in try unpacker.takeFormat1Checkpoint(of: lease.log) {
        pipelines.keyedState.apply(edit)
      }
    }
    pipelines.lastTerm = try unpacker.take()
    try state.restore(
      members: members, adminToken: unpacker.take(),
      snapshots: ReplicatedState.SnapshotProgress(
        growth: unpacker.take(), lastEntry: unpacker.take()))
    if !isFormat1 { pipelines.keyedState = try unpacker.take() }
    state.pipelines.restore(pipelines)
  }

  private mutating func restoreKeys() throws {
    for _ in 0..<(try unpacker.count()) {
      let key = try IdempotencyKeys.Key(incarnation: unpacker.take(), text: unpacker.take())
      let expiry = try unpacker.take(Timestamp.self)
      let position = try Position(
        epoch: table.sequencer.history.epochs.current, incarnation: key.incarnation,
        offset: unpacker.take(), sequence: unpacker.take())
      let receipt = try Receipt(position: position, count: unpacker.take(), didEnd: unpacker.take())
      table.keys.commit(key, digest: try unpacker.take(), receipt: receipt, expiring: expiry)
    }
  }

  /// Reads one piece of one log. If it does not follow the last, the records between were shed.
  private mutating func readRecords(into logs: inout [UInt64: RecordLog]) throws {
    let incarnation = try unpacker.number()
    let start = try unpacker.take(Mark.self)
    let log =
      logs[incarnation].flatMap { $0.end == start.offset ? $0 : nil }
      ?? RecordLog(head: start, tail: start)
    logs[incarnation] = log
    for _ in 0..<(try unpacker.count()) {
      let sequence = try unpacker.number()
      let time = try unpacker.take(Timestamp.self)
      var extras = Extras()
      let provenance = Provenance(bits: try unpacker.number())
      if provenance != .direct { extras.provenances = [provenance] }
      let write = Write(
        incarnation: incarnation, tail: log.tail, values: ValueBatch(Array(try unpacker.blob())),
        time: time, isDurable: false, extras: extras)
      log.append(write, firstSequence: sequence)
    }
  }
}
