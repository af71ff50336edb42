import Core
import Journal
import Log
import Subjects

/// Turns the records that a compaction archives into blocks, one at a time, and notes where they go.
/// It is behind the hub's lock.
final class SubjectArchiver {
  private struct Job {
    let subject: Subject
    let incarnation: UInt64
    /// As it will be once the update is applied.
    var index: ArchiveIndex
    /// The records before this offset are to be archived.
    let end: Int
    var firstBlock: UInt64?
  }

  /// A reader loads a whole extent to get one record of it.
  private static let extentSize = 128 << 10
  /// About what a record takes in an extent besides its value.
  static let recordOverhead = 16
  /// It keeps the lock short when an update is applied.
  private static let subjectsPerUpdate = 256

  /// To be proposed in order, once all blocks are stored.
  private(set) var updates: [ArchiveUpdate] = []
  private var jobs: [Job] = []
  private var hasBegun = false
  /// What is left of an extent that takes several blocks.
  private var unwritten: ArraySlice<UInt8> = []

  /// Has a subject's records archived up to its present end.
  func archive(_ subject: Subject, beyond index: ArchiveIndex) {
    jobs.append(
      Job(subject: subject, incarnation: subject.incarnation, index: index, end: subject.log.end))
  }

  /// Has the archive let go of what a subject has shed.
  func shed(_ subject: Subject) {
    record(
      .init(name: subject.name, incarnation: subject.incarnation, head: subject.log.head, added: [])
    )
  }

  /// If the first block does not follow the archive's end, a compaction that failed has left others
  /// between them. This has those removed.
  func willWrite(block number: UInt64, toArchiveEndingAt end: UInt64) {
    defer { hasBegun = true }
    guard !hasBegun, number > end else { return }
    var update = ArchiveUpdate()
    update.blocks = number..<number
    updates.insert(update, at: 0)
  }

  var hasBlocks: Bool { !jobs.isEmpty }

  /// Returns `nil` after the last block.
  func nextBlock(numbered number: UInt64, atMost limit: Int) -> [UInt8]? {
    while unwritten.isEmpty, var job = jobs.popLast() {
      guard let (bytes, start, end, level) = nextContents(of: job) else {
        finish(job, before: number)
        continue
      }
      let count = UInt64((bytes.count + limit - 1) / limit)
      job.index.append(
        Extent(
          start: start, end: end, level: level, blocks: number..<number + count,
          checksum: CRC32(of: bytes[...]).value))
      job.firstBlock = job.firstBlock ?? number
      jobs.append(job)
      unwritten = bytes[...]
    }
    guard !unwritten.isEmpty else { return nil }
    defer { unwritten = unwritten.dropFirst(limit) }
    return Array(unwritten.prefix(limit))
  }

  private func nextContents(of job: Job) -> (bytes: [UInt8], start: Int, end: Mark, level: Int)? {
    if let page = job.index.fullPage, let first = page.first, let last = page.last {
      return (Packer.pack(page), first.start, last.end, first.level + 1)
    }
    // Records that have been shed meanwhile are left out.
    let log = job.subject.log
    let first = max(job.index.end, log.residentStart)
    guard first < job.end, !job.subject.isDeleted else { return nil }
    let records = log.records(
      at: first..<job.end, within: Self.extentSize, overhead: Self.recordOverhead)
    var packer = Packer()
    packer.put(records, after: log.mark(atOrBefore: first))
    return (packer.bytes, first, log.mark(atOrBefore: first + records.count), 0)
  }

  private func finish(_ job: Job, before number: UInt64) {
    let blocks = (job.firstBlock ?? number)..<number
    let added = job.index.extents.filter { blocks.contains($0.blocks.lowerBound) }
    record(
      .init(
        name: job.subject.name, incarnation: job.incarnation, head: job.subject.log.head,
        added: added))
    guard !blocks.isEmpty else { return }
    let earlier = updates[updates.count - 1].blocks
    updates[updates.count - 1].blocks = (earlier.first ?? blocks.lowerBound)..<number
  }

  private func record(_ change: ArchiveUpdate.SubjectUpdate) {
    if updates.last?.subjects.count ?? .max >= Self.subjectsPerUpdate {
      updates.append(ArchiveUpdate())
    }
    updates[updates.count - 1].subjects.append(change)
  }
}
