import Core
import Log
import Subjects

/// Looks up in the archive where retention begins, for subjects whose oldest records are evicted.
///
/// Each lookup may read a block, so they are made a batch at a time and not for each publish. Until
/// its turn comes, a subject keeps more than it has to. It belongs to the journal's loop.
final class RetentionLookups {
  private static let batchSize = 32
  /// The size of a batch that a request is waiting for.
  private static let shortBatchSize = 8
  /// The lookups are mostly of other subjects than the request's, so it does not wait long.
  private static let longestWait = Interval.milliseconds(100)

  private let node: ClusterNode
  private let searcher: ArchiveSearcher
  private let loop: Loop
  private var isBusy = false
  private var waiters: [() -> Void] = []

  init(of node: ClusterNode, searcher: ArchiveSearcher, on loop: Loop) {
    self.loop = loop
    self.node = node
    self.searcher = searcher
  }

  /// Calls back after the next batch, or soon if that is slow. Unless many subjects wait, all are then exact.
  func afterNextBatch(_ completion: @escaping () -> Void) {
    var pending: (() -> Void)? = completion
    var timer: Timer?
    waiters.append {
      timer.take()?.cancel()
      pending.take()?()
    }
    beginBatch()
    guard pending != nil else { return }
    timer = Timer(on: loop) { pending.take()?() }
    timer?.set(after: Self.longestWait)
  }

  func beginBatch() {
    guard !isBusy else { return }
    let served = waiters
    waiters = []
    let lookups = node.withLog { log in
      guard log.state.hasJoined else { return [(Search, Guarded<Lookup>)]() }
      let subjects = log.lookupQueue.take(served.isEmpty ? Self.batchSize : Self.shortBatchSize)
      return subjects.flatMap { subject in
        let lookups = log.table.retention.lookups(in: subject)
        if lookups.isEmpty { log.table.retention.apply(to: subject) }
        return lookups.map { ($0.search, Guarded(Lookup($0, in: subject))) }
      }
    }
    isBusy = true
    var awaited = lookups.count + 1
    func didFinishOne() {
      awaited -= 1
      guard awaited == 0 else { return }
      isBusy = false
      for completion in served { completion() }
      if !waiters.isEmpty { beginBatch() }
    }
    for (search, lookup) in lookups {
      searcher.find(search) { [node] result in
        node.withLog { lookup[$0.table].finish(with: result, in: $0) }
        didFinishOne()
      }
    }
    didFinishOne()
  }
}

private struct Lookup {
  private let lookup: RetentionLookup
  private let subject: Subject
  private let resultIfNoneArchived: LookupResult

  init(_ lookup: RetentionLookup, in subject: Subject) {
    self.lookup = lookup
    self.subject = subject
    resultIfNoneArchived = LookupResult(
      mark: subject.log.mark(atOrBefore: subject.log.residentStart), record: nil)
  }

  func finish(with result: Result<LookupResult?, StoreError>, in log: ReplicatedLog) {
    guard case .success(let found) = result else { return log.lookupQueue.add(subject) }
    log.table.retention.apply(found ?? resultIfNoneArchived, of: lookup)
    log.table.admissions.reconsiderWaiters(at: subject)
    log.table.deadlines.schedule(subject)
  }
}

/// The subjects that wait for a lookup, each once. It is behind the hub's lock.
final class LookupQueue {
  private var subjects = Deque<Subject>()

  func add(_ subject: Subject) {
    guard !subject.storage.needsLookup else { return }
    subject.storage.needsLookup = true
    subjects.append(subject)
  }

  func take(_ count: Int) -> [Subject] {
    var taken: [Subject] = []
    while taken.count < count, let subject = subjects.popFirst() {
      subject.storage.needsLookup = false
      if !subject.isDeleted { taken.append(subject) }
    }
    return taken
  }
}
