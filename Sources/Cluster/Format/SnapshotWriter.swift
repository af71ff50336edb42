import Core
import Journal
import Log
import Subjects

/// All that a cluster's nodes share, as it was after one entry, but for the archived values.
///
/// It holds only values, so the slow work of packing needs no lock. `SnapshotReader` reads what it
/// writes.
struct SnapshotWriter {
  /// A snapshot of journal format 1 begins with a sequence, which is never this large.
  static let format2Marker = UInt64.max

  private let packHead: (inout Packer) -> Void
  private var subjects = Packer()

  /// The subjects are added afterwards.
  init(of state: ReplicatedState) {
    let sequencer = state.table.sequencer
    let catalog = state.table.catalog
    let numbers = Packer.pack(
      Self.format2Marker, sequencer.sequence, sequencer.lastIncarnation, sequencer.lastCommitTime)
    packHead = {
      [
        epochs = sequencer.history.epochs, members = state.members, token = state.adminToken,
        compaction = state.compaction, pipelines = state.pipelines.shared,
        archive = state.archive.shared,
        holds = state.holds.shared, floors = state.floors.shared, tombstones = catalog.tombstones,
        defaults = catalog.allDefaults, keys = state.table.keys.committed
      ] packer in
      packer.put(packed: numbers)
      packer.put(epochs, members, token, compaction, pipelines, archive, holds, floors)
      packer.put(tombstones.forgotten, Array(tombstones.tombstones))
      packer.put(defaults.map { DefinitionChange.SubjectDefinition(pattern: $0, settings: $1) })
      Self.pack(Array(keys), into: &packer)
    }
  }

  mutating func add(_ subject: SubjectSnapshot, _ log: LogSnapshot) {
    subjects.put(subject)
    log.pack(into: &subjects)
  }

  func pack() -> [UInt8] {
    var packer = Packer()
    packHead(&packer)
    return packer.bytes + subjects.bytes
  }

  private static func pack(_ keys: [IdempotencyKeys.Committed], into packer: inout Packer) {
    packer.put(keys.count)
    for (key, digest, receipt, expiry) in keys {
      packer.put(key.incarnation, key.text, expiry, receipt.position.offset)
      packer.put(receipt.position.sequence, receipt.count, receipt.didEnd, digest)
    }
  }
}

/// What a snapshot holds of a subject's values: where the archive has them, and the newest few.
struct LogSnapshot {
  private let head: Mark
  private let oldestTime: Timestamp
  private let overdue: [Threshold]
  private let index: ArchiveIndex
  private let boundary: Mark
  private let newest: Records?

  /// The records after `boundary` must be in memory.
  init(of subject: Subject, index: ArchiveIndex, withRecordsAfter boundary: Mark) {
    let log = subject.log
    overdue = subject.storage.overdue
    head = log.head
    oldestTime = log.oldest?.time ?? .earliest
    self.index = index
    self.boundary = boundary
    newest = boundary.offset < log.end ? log.records(at: boundary.offset..<log.end) : nil
  }

  fileprivate func pack(into packer: inout Packer) {
    packer.put(head, oldestTime, index, overdue)
    packer.put(newest, after: boundary)
  }

  static func restore(from unpacker: inout Unpacker) throws -> (
    RecordLog, ArchiveIndex, overdue: [Threshold]
  ) {
    let head = try unpacker.take(Mark.self)
    let oldestTime = try unpacker.take(Timestamp.self)
    let index = try unpacker.take(ArchiveIndex.self)
    let overdue = try unpacker.take([Threshold].self)
    let newest = try unpacker.takeExcerpt()
    let log = RecordLog(head: head, tail: newest.start, oldestTime: oldestTime)
    for record in newest.records { log.append(record) }
    return (log, index, overdue)
  }
}
