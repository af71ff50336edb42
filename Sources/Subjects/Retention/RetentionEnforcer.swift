import Core
package import Log

/// Appends to the subjects' logs and sheds from them, so that each keeps what its settings say and
/// what its readers hold.
///
/// Every change to a log goes through here, which keeps `memory` exact.
package final class RetentionEnforcer {
  /// Nothing is shed by `apply` while this is set. Stored subjects wait so for their durable readers.
  package var isSuspended = false
  package internal(set) var memory: MemoryBudget
  private(set) var sizes = SizeIndex()
  private let sequencer: Sequencer
  private let notifier: Notifier
  private let holds: HoldRegistry
  private let deadlines: DeadlineQueue
  private let delegate: any SubjectTableDelegate

  init(
    memoryLimit: Int, sequencer: Sequencer, notifier: Notifier, holds: HoldRegistry,
    deadlines: DeadlineQueue, delegate: any SubjectTableDelegate
  ) {
    memory = MemoryBudget(limit: memoryLimit)
    self.sequencer = sequencer
    self.notifier = notifier
    self.holds = holds
    self.deadlines = deadlines
    self.delegate = delegate
  }

  /// For a subject that comes with records of its own.
  func countMemory(of subject: Subject) {
    memory.add(subject.log.memory)
    sizes.move(subject, from: 0, to: subject.log.memory)
  }

  /// Appends a committed write, and sheds what the whole of its commit pushes out.
  func append(_ write: Write, to subject: Subject, firstSequence: UInt64) {
    let retained = threshold(of: subject, now: nil)
    subject.inFlight.committing.remove(write.values)

    // A batch may hold millions of values, of which only the last are worth a record in memory.
    var shed = count(of: write.values, after: subject.log.tail, notReaching: retained)
    let surplus = surplus(of: write.values)
    if surplus > shed, !write.isDurable, !isArchived(subject), keptFrom(in: subject) == nil {
      shed = surplus
    }

    let head = subject.log.offset(reaching: retained)
    changeLog(of: subject, at: sequencer.sequence) { log in
      if let head { log.shed(before: head) }
      log.append(
        write, firstSequence: firstSequence, shed: shed, evicted: write.isDurable ? surplus : 0)
    }
    if write.isDurable { subject.storage.storedEnd = subject.log.end }
    if head == nil { delegate.needsLookup(in: subject, isUrgent: true) }
    if subject.holds != nil { measureHolds(on: subject) }
  }

  /// Sheds what is beyond the subject's count, size or age, unless a reader keeps it.
  package func apply(to subject: Subject) {
    guard !isSuspended else { return }
    let now = delegate.retentionTime(of: subject)
    shed(subject, notReaching: threshold(of: subject, now: now, countingCommit: false))
    if !subject.storage.overdue.isEmpty {
      for threshold in overdueThresholds(of: subject) { shed(subject, notReaching: threshold) }
      subject.storage.overdue.removeAll { subject.log.offset(reaching: $0) == subject.log.start }
    }
    measureHolds(on: subject)
    deadlines.schedule(subject)
  }

  /// Makes sure that what the subject's present settings let go of is shed, whatever they become.
  ///
  /// Shedding can lag behind a lookup or a reader, and does so differently on each node of a cluster.
  /// Raising the limits would otherwise leave each node with what it happened to have.
  package func noteOverdue(in subject: Subject) {
    var retained = threshold(
      of: subject, now: delegate.retentionTime(of: subject), countingCommit: false)
    retained.allWaivedFrom = .max
    subject.storage.overdue.append(retained)
  }

  private func overdueThresholds(of subject: Subject) -> [Threshold] {
    subject.storage.overdue.map {
      var threshold = $0
      threshold.allWaivedFrom = keptFrom(in: subject) ?? .max
      return threshold
    }
  }

  private func shed(_ subject: Subject, notReaching threshold: Threshold) {
    if let head = subject.log.offset(reaching: threshold) {
      shed(subject, before: head)
    } else {
      delegate.needsLookup(in: subject, isUrgent: true)
    }
  }

  /// What a record has to reach to be retained. Age counts only if `now` is given.
  ///
  /// - Parameter countingCommit: Whether the values that are being committed count as appended.
  func threshold(of subject: Subject, now: Timestamp?, countingCommit: Bool = true)
    -> Threshold
  {
    let retention = subject.settings.retention
    let tail = subject.log.tail
    let added = countingCommit ? subject.inFlight.committing : Volume()
    let end = tail.offset + added.values
    var threshold = Threshold(offset: end - retention.values)
    threshold.bytesBefore = max(
      tail.bytes + added.bytes - retention.bytes, subject.storage.diskBound)
    threshold.bytesWaivedFrom = end - 1
    if let now, let age = retention.age {
      threshold.time = now - age
      threshold.timeWaivedFrom = end - subject.valuesHandedOut
    }
    threshold.allWaivedFrom = keptFrom(in: subject) ?? .max
    return threshold
  }

  /// The first offset that may not be shed, on account of a reader.
  package func keptFrom(in subject: Subject) -> Int? { subject.floor ?? subject.heldFrom }

  /// Whether the archive has its records, or is going to, so that they need not stay in memory.
  func isArchived(_ subject: Subject) -> Bool {
    delegate.archivesDurableRecords && subject.settings.isDurable
  }

  /// The offset must not lie among the evicted records.
  func shed(_ subject: Subject, before offset: Int) {
    guard offset > subject.log.start else { return }
    changeLog(of: subject, at: sequencer.sequence + 1) { $0.shed(before: offset) }
    notifier.notifyReaders(of: subject)
  }

  /// Sheds up to a place that the store has found among the evicted records.
  package func shed(_ subject: Subject, before found: LookupResult) {
    // A reader may have come to hold those records while the store was searching.
    guard found.mark.offset <= keptFrom(in: subject) ?? .max else {
      return delegate.needsLookup(in: subject, isUrgent: true)
    }
    let start = subject.log.start
    changeLog(of: subject, at: sequencer.sequence + 1) { $0.shed(before: found) }
    if subject.log.start > start { notifier.notifyReaders(of: subject) }
    measureHolds(on: subject)
  }

  /// What the subject has to ask the archive: where retention begins, and where its slowest reader
  /// stands, if those lie among its evicted records.
  package func lookups(in subject: Subject) -> [RetentionLookup] {
    let retained = threshold(of: subject, now: delegate.retentionTime(of: subject))
    var lookups = ([retained] + overdueThresholds(of: subject))
      .filter { subject.log.offset(reaching: $0) == nil }
      .map { RetentionLookup(of: .head, in: subject, reaching: $0) }
    if let floor = subject.floor, subject.mark(nearestTo: floor).offset < floor {
      lookups.append(RetentionLookup(of: .floor, in: subject, reaching: Threshold(offset: floor)))
    }
    return lookups
  }

  package func apply(_ found: LookupResult, of lookup: RetentionLookup) {
    switch lookup.purpose {
    case .head: shed(lookup.subject, before: found)
    case .floor: lookup.subject.storage.floorMark = found.mark
    }
  }

  /// Drops records from memory that the store has too.
  func evict(_ subject: Subject, before offset: Int) {
    let end = min(offset, subject.storage.storedEnd)
    changeLog(of: subject, at: sequencer.sequence) { $0.evict(before: end) }
  }

  /// Takes records that a reader has loaded back into memory, if they are a subject's last few. After
  /// a restart, every reader of its current value would otherwise have to ask the store.
  func readmit(_ excerpt: Excerpt, to subject: Subject) {
    let size = excerpt.records.reduce(subject.log.memory) {
      $0 + $1.bytes.count + RecordLog.overhead
    }
    guard size <= Page.size, memory.excess + size <= 0, !subject.isDeleted else { return }
    changeLog(of: subject, at: sequencer.sequence) { $0.readmit(excerpt) }
  }

  /// Tells the registry how much room the subject's held values take now.
  func measureHolds(on subject: Subject) {
    guard let held = subject.holds else { return }
    var usage = subject.heldFrom.map { floor in
      var retained = threshold(of: subject, now: sequencer.now, countingCommit: false)
      retained.allWaivedFrom = .max
      return HeldUsage(
        of: subject.log, heldFrom: floor, retained: retained,
        isOnDisk: isArchived(subject))
    }
    usage?.slowestReader = subject.slowestDurableReader
    holds.setUsage(of: held, to: usage ?? HeldUsage())
  }

  /// - Parameter sequence: Readers that began before it may lose what this change sheds.
  private func changeLog(of subject: Subject, at sequence: UInt64, _ change: (RecordLog) -> Void) {
    let log = subject.log
    let oldStart = log.start
    let oldMemory = log.memory
    change(log)
    let newMemory = log.memory
    memory.add(newMemory - oldMemory)
    sizes.move(subject, from: oldMemory, to: newMemory)
    guard log.start > oldStart else { return }
    subject.storage.lastShedAt = sequence
    delegate.subjectDidShed(subject, from: oldStart)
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
    var count = 0
    var size = values.bytes.count + values.count * RecordLog.overhead
    while size > memory.limit, count < values.count - 1 {
      size -= values.size(at: count) + RecordLog.overhead
      count += 1
    }
    return count
  }
}
