import Core
import Journal
import Log

extension Packer {
  /// Adds what `Unpacker.takeExcerpt` reads. Sequences and times only grow, so it packs their steps.
  mutating func put(_ records: Records?, after start: Mark) {
    put(start, records?.count ?? 0)
    guard let records else { return }
    var last = (sequence: start.sequence, time: start.time.microseconds)
    for (index, entry) in records.entries.enumerated() {
      put(number: entry.sequence &- last.sequence)
      put(number: UInt64(truncatingIfNeeded: entry.time.microseconds &- last.time))
      put(number: entry.provenance.bits)
      put(blob: records.bytes[records.range(ofValueAt: index)])
      last = (entry.sequence, entry.time.microseconds)
    }
  }
}

extension Unpacker {
  mutating func takeExcerpt() throws -> Excerpt {
    let start = try take(Mark.self)
    var sequence = start.sequence
    var time = start.time.microseconds
    let records = try (0..<count()).map { index in
      sequence &+= try number()
      time &+= Int(truncatingIfNeeded: try number())
      let provenance = Provenance(bits: try number())
      return Record(
        bytes: Array(try blob()), offset: start.offset &+ index, sequence: sequence,
        time: Timestamp(microseconds: time), provenance: provenance)
    }
    return Excerpt(start: start, records: records)
  }
}

extension Extent: Packable {
  init(from unpacker: inout Unpacker) throws {
    try self.init(
      start: unpacker.take(), end: unpacker.take(), level: unpacker.take(), blocks: unpacker.take(),
      checksum: UInt32(truncatingIfNeeded: unpacker.number()))
  }

  func pack(into packer: inout Packer) { packer.put(start, end, level, blocks, UInt64(checksum)) }
}

extension ArchiveIndex: Packable {
  init(from unpacker: inout Unpacker) throws {
    try self.init(start: unpacker.take(), extents: unpacker.take())
  }
  func pack(into packer: inout Packer) { packer.put(start, extents) }
}

extension Garbage: Packable {
  init(from unpacker: inout Unpacker) throws {
    self =
      switch try unpacker.number() {
      case 0: try .blocks(unpacker.take())
      case 1: try .extent(unpacker.take(), endingAfter: unpacker.take(), upTo: unpacker.take())
      default: throw Unpacker.Damage()
      }
  }

  func pack(into packer: inout Packer) {
    switch self {
    case .blocks(let blocks): packer.put(0, blocks)
    case .extent(let extent, let after, let limit): packer.put(1, extent, after, limit)
    }
  }
}

extension ArchiveUpdate: Packable {
  init(from unpacker: inout Unpacker) throws {
    try self.init(blocks: unpacker.take(), subjects: unpacker.take())
  }
  func pack(into packer: inout Packer) { packer.put(blocks, subjects) }
}

extension ArchiveUpdate.SubjectUpdate: Packable {
  init(from unpacker: inout Unpacker) throws {
    try self.init(
      name: unpacker.take(), incarnation: unpacker.take(), head: unpacker.take(),
      added: unpacker.take())
  }

  func pack(into packer: inout Packer) { packer.put(name, incarnation, head, added) }
}

extension ReplicatedArchive.Shared: Packable {
  init(from unpacker: inout Unpacker) throws {
    try self.init(end: unpacker.take(), garbage: unpacker.take(), collected: unpacker.take())
  }

  func pack(into packer: inout Packer) { packer.put(end, garbage, collected) }
}

extension CompactionProgress: Packable {
  init(from unpacker: inout Unpacker) throws {
    try self.init(
      end: unpacker.take(), snapshots: unpacker.take(), snapshotSize: unpacker.take(),
      compactor: unpacker.take(), began: unpacker.take(), capacity: unpacker.take(),
      capacityTime: unpacker.take())
  }

  func pack(into packer: inout Packer) {
    packer.put(end, snapshots, snapshotSize, compactor, began, capacity, capacityTime)
  }
}

extension CompactionProgress.Point: Packable {
  init(from unpacker: inout Unpacker) throws {
    try self.init(entry: unpacker.take(), bytes: unpacker.take(), weight: unpacker.take())
  }

  func pack(into packer: inout Packer) { packer.put(entry, bytes, weight) }
}

extension CompactionOutcome: Packable {
  init(from unpacker: inout Unpacker) throws {
    try self.init(snapshotSize: unpacker.take(), firstEntryKept: unpacker.take())
  }

  func pack(into packer: inout Packer) { packer.put(snapshotSize, firstEntryKept) }
}
