import Core
import Log

extension SubjectTable {
  /// Having shed this much, a subject tells the store at once, so that the space is used again.
  private static let shedBytesPerSave = 256 << 10

  /// Appends a committed write, and sheds what the whole of its commit pushes out.
  func append(_ write: Write, to subject: Subject, firstSequence: UInt64) {
    let retained = threshold(of: subject, now: nil)
    subject.inFlight.committing.values -= write.values.count
    subject.inFlight.committing.bytes -= write.values.bytes.count
    // A batch may hold millions of values, of which only the last are worth a record in memory.
    var shed = count(of: write.values, after: subject.log.tail, notReaching: retained)
    let surplus = surplus(of: write.values)
    if !write.isDurable, keptFrom(in: subject) == nil { shed = max(shed, surplus) }
    let head = subject.log.offset(reaching: retained)
    changeLog(of: subject, at: sequence) { log in
      if let head { log.shed(before: head) }
      log.append(
        write, firstSequence: firstSequence, shed: shed, evicted: write.isDurable ? surplus : 0)
    }
    if write.isDurable { subject.storedEnd = subject.log.end }
    if head == nil { survey(subject) }
    if subject.holds != nil { measureHolds(on: subject) }
  }

  /// Sheds what is beyond the subject's count, size or age, unless a reader keeps it.
  func applyRetention(to subject: Subject) {
    guard !isRestoring else { return }
    // A node that is behind has yet to hear of the settings that hold now, so it goes by the journal.
    let now = cluster == nil || subject.isNodesOwn ? self.now : lastCommitTime
    let retained = threshold(of: subject, now: now, countingCommit: false)
    if let head = subject.log.offset(reaching: retained) {
      shed(subject, before: head)
    } else {
      survey(subject)
    }
    measureHolds(on: subject)
    scheduleCheck(of: subject)
  }

  /// What a record has to reach to be retained. Age counts only if `now` is given.
  func threshold(of subject: Subject, now: Timestamp?, countingCommit: Bool = true) -> Threshold {
    let (retention, tail) = (subject.settings.retention, subject.log.tail)
    let added = countingCommit ? subject.inFlight.committing : (values: 0, bytes: 0)
    let end = tail.offset + added.values
    var threshold = Threshold(offset: end - retention.values)
    threshold.bytesBefore = max(tail.bytes + added.bytes - retention.bytes, subject.diskBound)
    threshold.bytesWaivedFrom = end - 1
    if let now, let age = retention.age {
      (threshold.time, threshold.timeWaivedFrom) = (now - age, end - subject.valuesHandedOut)
    }
    threshold.allWaivedFrom = keptFrom(in: subject) ?? .max
    return threshold
  }

  /// The offset must not lie among the evicted records.
  func shed(_ subject: Subject, before offset: Int) {
    guard offset > subject.log.start else { return }
    changeLog(of: subject, at: sequence + 1) { $0.shed(before: offset) }
    notifyReaders(of: subject)
  }

  func shed(_ subject: Subject, before found: LookupResult) {
    // A reader may have come to hold those records while the store was searching.
    guard found.mark.offset <= keptFrom(in: subject) ?? .max else { return survey(subject) }
    let start = subject.log.start
    changeLog(of: subject, at: sequence + 1) { $0.shed(before: found) }
    if subject.log.start > start { notifyReaders(of: subject) }
    measureHolds(on: subject)
  }

  /// Every change to a log goes through here, to keep the accounts.
  func changeLog(of subject: Subject, at moment: UInt64, _ change: (RecordLog) -> Void) {
    let (log, start, before) = (subject.log, subject.log.start, subject.log.memory)
    change(log)
    memory += log.memory - before
    if memory < memoryLimit { memoryThreshold = memoryLimit }
    guard log.start > start else { return }
    subject.lastShedAt = moment
    if subject.settings.isDurable || start < subject.storedEnd {
      save(subject, urgently: log.head.bytes - subject.savedHead >= Self.shedBytesPerSave)
    }
  }

  private func count(of values: ValueBatch, after tail: Mark, notReaching threshold: Threshold)
    -> Int
  {
    var mark = tail
    for index in 0..<values.count {
      let stamp = mark.stamp(sequence: 0, time: .earliest)
      if threshold.isReached(by: stamp) { break }
      mark = stamp.mark(afterBytes: values.size(at: index))
    }
    return mark.offset - tail.offset
  }

  /// How many of the first values would not fit in memory even if nothing else were there.
  private func surplus(of values: ValueBatch) -> Int {
    var (count, size) = (0, values.bytes.count + values.count * RecordLog.overhead)
    while size > memoryLimit, count < values.count - 1 {
      size -= values.size(at: count) + RecordLog.overhead
      count += 1
    }
    return count
  }
}
