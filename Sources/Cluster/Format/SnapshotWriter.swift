import Core
import Journal
import Log
import Subjects

/// Writes out all that a cluster's nodes share, as it was after one entry, piece by piece.
///
/// Everything but the values is packed at once. Values never change, so they are copied as they are
/// asked for. One that is shed meanwhile is left out, and would be shed on replaying the journal
/// too. It is behind the hub's lock. `SnapshotReader` reads what it writes.
final class SnapshotWriter {
  /// A snapshot of journal format 1 begins with a sequence, which is never this large.
  static let format2Marker = UInt64.max
  private static let pieceSize = 256 << 10

  private var head: [UInt8]?
  private var unwritten: [(subject: Subject, offsets: Range<Int>)]

  init(of state: ReplicatedState) {
    let table = state.table
    let pipelines = state.pipelines.shared
    let leased = Set(pipelines.leases.values.map(\.log))
    let subjects = table.catalog.subjects.filter {
      !$0.isProvisional && !$0.hasOwnSequence && (!$0.name.isNumbered || leased.contains($0.name))
    }
    .sorted { $0.incarnation < $1.incarnation }
    let defaults = table.catalog.allDefaults.sorted {
      $0.pattern.description < $1.pattern.description
    }

    var packer = Packer()
    let sequencer = table.sequencer
    packer.put(Self.format2Marker)
    packer.put(sequencer.sequence, sequencer.lastIncarnation, sequencer.lastCommitTime)
    packer.put(state.members, pipelines.definitions, pipelines.version, pipelines.leases.count)
    for (name, lease) in pipelines.leases.sorted(by: { $0.key < $1.key }) {
      packer.put(name, lease.log, lease.isManual, lease.isConnected, lease.holder, lease.term)
    }
    packer.put(pipelines.lastTerm, state.adminToken, state.snapshots.growth)
    packer.put(state.snapshots.lastEntry, pipelines.keyedState)
    packer.put(table.catalog.tombstones.forgotten, Array(table.catalog.tombstones.tombstones))
    packer.put(defaults.map { DefinitionChange.SubjectDefinition(pattern: $0, settings: $1) })
    Self.pack(table.keys, into: &packer)
    packer.put(
      subjects.map { SubjectSnapshot($0, readingNodes: state.presence.nodes(reading: $0)) })
    head = packer.bytes
    unwritten = subjects.filter { $0.log.count > 0 }.map { ($0, $0.log.start..<$0.log.end) }
  }

  /// Returns `nil` after the last piece.
  func nextPiece() -> [UInt8]? {
    if let head = head.take() { return head }
    var packer = Packer()
    while packer.bytes.count < Self.pieceSize, let (subject, offsets) = unwritten.popLast() {
      let first = max(offsets.lowerBound, subject.log.start)
      guard first < offsets.upperBound else { continue }
      let records = subject.log.records(at: first..<offsets.upperBound, within: Self.pieceSize)
      packer.put(subject.incarnation, subject.log.mark(atOrBefore: first), records.count)
      for record in records {
        packer.put(record.sequence, record.time, record.provenance.bits, Blob(record.bytes))
      }
      unwritten.append((subject, first + records.count..<offsets.upperBound))
    }
    return packer.bytes.isEmpty ? nil : packer.bytes
  }

  private static func pack(_ keys: IdempotencyKeys, into packer: inout Packer) {
    let committed = keys.committed
    packer.put(committed.count)
    for (key, digest, receipt, expiry) in committed {
      packer.put(key.incarnation, key.text, expiry, receipt.position.offset)
      packer.put(receipt.position.sequence, receipt.count, receipt.didEnd, digest)
    }
  }
}
