import Core
import Log

/// Holds all logs together to `--max-memory` and `--max-disk`. The largest are cut down to one size,
/// which leaves a tenth of the limit free.
extension SubjectTable {
  enum DiskState {
    case calm
    /// Logs have their bounds, and the next commit finds where those lie.
    case willShed
    /// The store's size tells nothing until that commit is done and its result is stored.
    case shedding
  }

  /// It goes in steps, since each one may mean a look at every subject.
  func makeRoom(forRuns size: Int) {
    let step = max(1, limits.memory / 32)
    let limit = limits.memory - min(size, limits.memory / 4 * 3) / step * step
    guard limit != memoryLimit else { return }
    (memoryLimit, memoryThreshold) = (limit, limit)
    if memory > limit { relieveMemory() }
  }

  func relieveMemory() {
    cluster?.hasShed = true
    let slack = memoryLimit / 10
    let (largest, level) = largest(by: \.log.memory, giving: memory - (memoryLimit - slack))
    for subject in largest {
      let offset = subject.log.offset(keepingMemory: level)
      if offset <= subject.storedEnd || (isPersistent && subject.settings.isDurable) {
        changeLog(of: subject, at: sequence) { $0.evict(before: min(offset, subject.storedEnd)) }
      } else {
        shed(subject, before: min(offset, keptFrom(in: subject) ?? offset))
      }
    }
    memoryThreshold = max(memoryLimit, memory.saturatingAdding(slack))
  }

  /// A size `isTelling` if the store knew of all that had been shed when it measured.
  func watchDisk(size: Int?, isTelling: Bool) {
    if diskState == .shedding {
      diskState = .calm
      return requestUpkeep()
    }
    guard diskState == .calm, let size, size > limits.disk else { return }
    if isTelling { relieveDisk(ofSize: size) } else { requestUpkeep() }
  }

  /// The logs' sizes are estimates, so they give up the same share that the whole store has to.
  private func relieveDisk(ofSize size: Int) {
    let estimate = subjects.values.reduce(0) { $0 + storedSize(of: $1) }
    let excess = Int(
      (Double(estimate) * (1 - 0.9 * Double(limits.disk) / Double(size))).rounded(.up))
    let (largest, level) = largest(by: storedSize, giving: excess)
    for subject in largest {
      let (head, end) = (subject.log.head, subject.log.mark(atOrBefore: subject.storedEnd))
      let share = 1 - Double(level) / Double(storedSize(of: subject))
      let bound = head.bytes + Int((Double(end.bytes - head.bytes) * share).rounded(.up))
      subject.diskBound = max(subject.diskBound, bound)
      applyRetention(to: subject)
      diskState = .willShed
      requestUpkeep()
    }
  }

  /// It is 0 for a log that can shed nothing. The newest value always stays.
  private func storedSize(of subject: Subject) -> Int {
    guard subject.log.count > 1, keptFrom(in: subject) != subject.log.start else { return 0 }
    let (head, end) = (subject.log.head, subject.log.mark(atOrBefore: subject.storedEnd))
    return end.bytes - head.bytes + (end.offset - head.offset) * Record.storedOverhead
  }

  /// The subjects that have to shrink, and the size that they shrink to, to give up `excess`.
  private func largest(by size: (Subject) -> Int, giving excess: Int) -> ([Subject], level: Int) {
    let sorted = subjects.values.map { (subject: $0, size: size($0)) }.filter { $0.size > 0 }
      .sorted { ($0.size, $0.subject.incarnation) > ($1.size, $1.subject.incarnation) }
    var (excess, count, level) = (excess, 0, 0)
    while count < sorted.count, excess > 0 {
      count += 1
      let (size, next) = (sorted[count - 1].size, count < sorted.count ? sorted[count].size : 0)
      level = max(next, size - (excess + count - 1) / count)
      excess -= (size - level) * count
    }
    return (sorted.prefix(count).map(\.subject), level)
  }
}
