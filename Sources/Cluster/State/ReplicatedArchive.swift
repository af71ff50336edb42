import Core
import Log
import Subjects

/// What the archive holds, as the journal shows it: an index for each subject, and the blocks that
/// are to be removed.
final class ReplicatedArchive {
  /// The part that is not of any one subject.
  struct Shared {
    /// Every block before this number is in an index, is garbage, or has been removed.
    var end: UInt64 = 1
    /// Oldest first.
    var garbage: [Garbage] = []
    /// How many items of garbage have been collected before those.
    var collected = 0
  }

  private(set) var shared = Shared()
  /// By incarnation.
  private var indexes: [UInt64: ArchiveIndex] = [:]
  private let table: SubjectTable
  private let currentCompaction: CurrentCompaction

  init(of table: SubjectTable, currentCompaction: CurrentCompaction) {
    self.table = table
    self.currentCompaction = currentCompaction
  }

  func index(of incarnation: UInt64) -> ArchiveIndex { indexes[incarnation] ?? ArchiveIndex() }

  func restore(_ snapshot: Shared) { shared = snapshot }

  func setIndex(_ index: ArchiveIndex, of subject: Subject) {
    indexes[subject.incarnation] = index.extents.isEmpty ? nil : index
    subject.storage.storedEnd = max(subject.storage.storedEnd, index.end)
  }

  /// Gives up all of a subject's blocks.
  func removeIndex(of incarnation: UInt64) {
    var index = indexes.removeValue(forKey: incarnation)
    shared.garbage += index?.shed(before: .max) ?? []
  }

  /// `isLive` tells whether a subject still belongs to the cluster.
  func apply(_ update: ArchiveUpdate, where isLive: (Subject) -> Bool) {
    if update.blocks.lowerBound > shared.end {
      shared.garbage.append(.blocks(shared.end..<update.blocks.lowerBound))
    }
    shared.end = max(shared.end, update.blocks.upperBound)
    for change in update.subjects {
      var index = index(of: change.incarnation)
      for extent in change.added { index.append(extent) }
      guard let subject = table.catalog[change.name], subject.incarnation == change.incarnation,
        isLive(subject)
      else {
        shared.garbage += index.shed(before: .max)
        continue
      }
      currentCompaction.willChange(subject)
      shared.garbage += index.shed(before: change.head.offset)
      setIndex(index, of: subject)
      // This node may not have looked up yet how much retention sheds.
      table.retention.shed(subject, before: LookupResult(mark: change.head, record: nil))
    }
    table.eviction.recordsWereStored()
  }

  /// `count` includes what had been collected before.
  func didCollect(upTo count: Int) {
    let items = min(count - shared.collected, shared.garbage.count)
    guard items > 0 else { return }
    shared.garbage.removeFirst(items)
    shared.collected += items
  }
}
