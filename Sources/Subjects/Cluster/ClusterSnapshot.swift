import Core
import Log

/// All that a cluster's nodes share, as it was after one entry, to be written out piece by piece.
///
/// Everything but the values is packed at once. Values never change, so they are copied as they are
/// asked for. One that is shed meanwhile is left out, and would be shed on replaying the journal too.
final class ClusterSnapshot {
  private static let pieceSize = 256 << 10

  private var head: [UInt8]?
  private var owed: [(subject: Subject, offsets: Range<Int>)] = []

  init(of table: SubjectTable, in cluster: Membership) {
    let leased = Set(cluster.agreement.leases.values.map(\.log))
    let subjects = table.subjects.values.filter {
      $0.isBorn && !$0.isNodesOwn && (!$0.name.isNumbered || leased.contains($0.name))
    }
    .sorted { $0.incarnation < $1.incarnation }
    var packer = Packer()
    packer.put(
      table.sequence, table.lastIncarnation, table.lastCommitTime, cluster.agreement,
      table.tombstones)
    packer.put(table.defaults.map { Amendment.SubjectDefinition($0, as: $1) })
    table.keys.pack(into: &packer)
    packer.put(subjects.map(Outline.init))
    head = packer.bytes
    owed = subjects.filter { $0.log.count > 0 }.map { ($0, $0.log.start..<$0.log.end) }
  }

  /// The hub's lock must be held.
  func nextPiece() -> [UInt8]? {
    if let head = head.take() { return head }
    var packer = Packer()
    while packer.bytes.count < Self.pieceSize, let (subject, offsets) = owed.popLast() {
      let first = max(offsets.lowerBound, subject.log.start)
      guard first < offsets.upperBound else { continue }
      let records = subject.log.records(at: first..<offsets.upperBound, within: Self.pieceSize)
      packer.put(subject.incarnation, subject.log.mark(atOrBefore: first), records.count)
      for record in records {
        packer.put(record.sequence, record.time, record.provenance.bits, Blob(record.bytes))
      }
      owed.append((subject, first + records.count..<offsets.upperBound))
    }
    return packer.bytes.isEmpty ? nil : packer.bytes
  }
}

extension SubjectTable {
  /// The table must be empty.
  func restore(snapshot: [UInt8], in cluster: Membership) throws {
    var unpacker = Unpacker(snapshot)
    (sequence, lastIncarnation, lastCommitTime) = (
      try unpacker.take(), try unpacker.take(), try unpacker.take()
    )
    (cluster.agreement, tombstones) = (try unpacker.take(), try unpacker.take())
    defaults = try unpacker.take([Amendment.SubjectDefinition].self).map {
      ($0.pattern, try Unpacker.require($0.settings))
    }
    keys = try IdempotencyKeys(from: &unpacker, epoch: history.epochs.current)
    let outlines = try unpacker.take([Outline].self)
    var logs: [UInt64: RecordLog] = [:]
    while !unpacker.isAtEnd { try Self.readRecords(from: &unpacker, into: &logs) }
    for outline in outlines {
      let subject = outline.subject(with: logs[outline.incarnation])
      memory += subject.log.memory
      insert(subject)
    }
    cluster.changed = Set(cluster.agreement.pipelines.keys)
    if memory > memoryThreshold { relieveMemory() }
  }

  private static func readRecords(
    from unpacker: inout Unpacker, into logs: inout [UInt64: RecordLog]
  ) throws {
    let (incarnation, start) = (try unpacker.number(), try unpacker.take(Mark.self))
    let log =
      logs[incarnation].flatMap { $0.end == start.offset ? $0 : nil }
      ?? RecordLog(head: start, tail: start)
    logs[incarnation] = log
    for _ in 0..<(try unpacker.count()) {
      let (sequence, time) = (try unpacker.number(), try unpacker.take(Timestamp.self))
      var extras = Extras()
      let provenance = Provenance(bits: try unpacker.number())
      if provenance != .direct { extras.provenances = [provenance] }
      let values = ValueBatch(Array(try unpacker.blob()))
      log.append(
        Write(
          incarnation: incarnation, tail: log.tail, values: values, time: time, isDurable: false,
          extras: extras),
        firstSequence: sequence)
    }
  }
}
