import Core
import Log

extension SubjectTable {
  /// Appends a committed write, and sheds what it pushes out.
  func append(_ write: Write, to subject: Subject, firstSequence: UInt64) {
    let skipped =
      subject.floor == nil ? write.values.count - worthKeeping(of: write, in: subject) : 0
    changeLog(of: subject, at: sequence) { log in
      log.append(write, firstSequence: firstSequence, skipped: skipped)
      let offset = log.offset(keeping: subject.settings.retention)
      log.shed(before: min(offset, subject.floor ?? offset))
    }
  }

  /// A batch may hold millions of values, of which only the last are worth a record.
  private func worthKeeping(of write: Write, in subject: Subject) -> Int {
    guard write.values.count > 1 else { return write.values.count }
    let retention = subject.settings.retention
    var (count, bytes) = (0, 0)
    for value in write.values.reversed().prefix(retention.values) {
      bytes += value.count
      let fitsMemory = isKeptByStore(subject) || bytes + count * RecordLog.overhead <= limits.memory
      guard count == 0 || (bytes <= retention.bytes && fitsMemory) else { break }
      count += 1
    }
    return count
  }

  private func isKeptByStore(_ subject: Subject) -> Bool {
    storeKeepsValues && subject.settings.isDurable
  }

  /// Sheds what is beyond the subject's count, size or age, unless it blocks and is untaken.
  func applyRetention(to subject: Subject) {
    let retention = subject.settings.retention
    var offset = subject.log.offset(keeping: retention)
    if let age = retention.age {
      offset = max(offset, min(subject.log.offset(since: clock.date - age), ageLimit(of: subject)))
    }
    shed(subject, before: min(offset, subject.floor ?? offset))
    scheduleCheck(of: subject)
  }

  /// Age never removes the values from here on, because the kind hands them out.
  func ageLimit(of subject: Subject) -> Int {
    let kept = subject.settings.kind.valuesHandedOut(afterCompletion: subject.ending != nil)
    return subject.log.end - min(kept, subject.log.count)
  }

  func shed(_ subject: Subject, before offset: Int) {
    guard offset > subject.log.start else { return }
    changeLog(of: subject, at: sequence + 1) { $0.shed(before: offset) }
    notifyReaders(of: subject)
  }

  /// Cuts the largest logs down to one size, leaving a tenth of the limit free.
  func relieveMemory() {
    let slack = limits.memory / 10
    let largest = subjects.values.map { (subject: $0, size: $0.log.memory) }
      .sorted { $0.size > $1.size }
    var (excess, count, level) = (memory - (limits.memory - slack), 0, 0)
    while count < largest.count {
      count += 1
      let (size, next) = (largest[count - 1].size, count < largest.count ? largest[count].size : 0)
      level = max(next, size - (excess + count - 1) / count)
      excess -= (size - level) * count
      if excess <= 0 { break }
    }
    for (subject, _) in largest.prefix(count) {
      let offset = subject.log.offset(keepingMemory: level)
      if isKeptByStore(subject) {
        changeLog(of: subject, at: sequence) { $0.evict(before: offset) }
      } else {
        shed(subject, before: min(offset, subject.floor ?? offset))
      }
    }
    memoryThreshold = max(limits.memory, memory.saturatingAdding(slack))
  }

  /// Every change to a log goes through here, to keep the accounts.
  private func changeLog(
    of subject: Subject, at moment: UInt64, _ change: (RecordLog) -> Void
  ) {
    let (start, before) = (subject.log.start, subject.log.memory)
    change(subject.log)
    memory += subject.log.memory - before
    if subject.log.start > start { subject.lastShedAt = moment }
    if memory < limits.memory { memoryThreshold = limits.memory }
  }
}
