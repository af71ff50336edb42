import Core
import Log
import Subjects

/// Holds the store to `--max-disk`, by shedding from the largest logs until a tenth of it is free.
///
/// It keeps an estimate of what each log takes, so that it never has to look at all of them. Where
/// very many are of about one size, it sheds from a batch of them with each commit, until the store fits.
final class DiskBudget {
  private enum State {
    case withinLimit
    /// Logs have been given their bounds, and the next commit finds where those lie.
    case willShed
    /// The store's size means nothing until that commit is done and its result is stored.
    case shedding
  }

  private static let batchSize = 1024

  private var state = State.withinLimit
  private var sizes = SizeIndex()
  private var totalSize = 0
  private let table: SubjectTable
  private let work: PendingStoreWork

  init(of table: SubjectTable, work: PendingStoreWork) {
    self.table = table
    self.work = work
  }

  private var limit: Int { table.options.limits.disk }

  /// For a subject whose values in the store have changed, or that has gone.
  func measure(_ subject: Subject) {
    let size = storedSize(of: subject)
    sizes.move(subject, from: subject.storage.sizeOnDisk, to: size)
    totalSize += size - subject.storage.sizeOnDisk
    subject.storage.sizeOnDisk = size
  }

  func commitDidBegin() { if state == .willShed { state = .shedding } }

  func commitDidFail() { if state == .shedding { state = .willShed } }

  /// `isCurrent` is false if values may have been shed that the store did not know of when it
  /// measured `size`. Acting on a stale size would shed twice.
  func commitDidEnd(size: Int?, isCurrent: Bool) {
    if state == .shedding {
      state = .withinLimit
      return work.requestUpkeep()
    }
    guard state == .withinLimit, let size, size > limit else { return }
    if isCurrent { shrink(from: size) } else { work.requestUpkeep() }
  }

  /// The logs' sizes are estimates, so they give up the same share that the whole store has to.
  private func shrink(from size: Int) {
    let (largest, floor) = sizes.largest(Self.batchSize) {
      table.retention.keptFrom(in: $0) != $0.log.start
    }
    let estimate = floor > 0 ? totalSize : largest.reduce(0) { $0 + storedSize(of: $1) }
    let excess = (Double(estimate) * (1 - 0.9 * Double(limit) / Double(size))).rounded(.up)
    let plan = ShrinkPlan(among: largest, by: storedSize, toFree: Int(excess))
    for subject in plan.subjects {
      let head = subject.log.head
      let stored = subject.log.mark(atOrBefore: subject.storage.storedEnd).bytes - head.bytes
      let share = 1 - Double(max(plan.size, floor)) / Double(storedSize(of: subject))
      let bound = head.bytes + Int((Double(stored) * share).rounded(.up))
      subject.storage.diskBound = max(subject.storage.diskBound, bound)
      table.retention.apply(to: subject)
      state = .willShed
      work.requestUpkeep()
    }
  }

  /// It is 0 for a log that can shed nothing. The newest value always stays.
  private func storedSize(of subject: Subject) -> Int {
    let log = subject.log
    guard log.count > 1, subject.storage.storedEnd > log.start, !subject.isDeleted else { return 0 }
    let end = log.mark(atOrBefore: subject.storage.storedEnd)
    return end.bytes - log.head.bytes + (end.offset - log.start) * Record.storedOverhead
  }
}
