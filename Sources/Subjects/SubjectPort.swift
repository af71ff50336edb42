package import Core
import Log

/// One loop's access to the subjects. Every completion and wake-up comes back on that loop.
package final class SubjectPort {
  private static let sweepInterval = Interval.milliseconds(100)

  package let loop: Loop
  let hub: SubjectHub
  let inbox = Inbox()

  /// The store's sequence as this loop's readers see it.
  package private(set) var sequence: UInt64 = 0
  /// The last of those that was stored, or `nil` if the store forgets nothing while it lives.
  private(set) var storedSequence: UInt64?

  /// Readers at the same place are woken one after another, so remembering one page serves them all.
  private var lastPage: (page: Page, offsets: Range<Int>)?
  /// The views that have cursors.
  var views: [SubjectView] = []
  /// The values that this loop's subscribers and runs have missed.
  package private(set) var missed = 0
  private var sweeper: Timer?
  /// Ends a commit's wait for more writes.
  private var gatherer: Timer?
  private let handle = Handle()

  package init(to hub: SubjectHub, on loop: Loop) {
    self.hub = hub
    self.loop = loop
    handle.port = self
    let port = LoopBound(handle, on: loop)
    inbox.wake = { port.send { $0.port?.synchronize() } }
    gatherer = Timer(on: loop) { [handle] in handle.port?.synchronize() }
    hub.withTable { $0.keeper = $0.keeper ?? inbox }
  }

  deinit { handle.port = nil }

  /// Has this loop expire subjects and values. At least one port of a hub must.
  package func startSweeping() {
    sweeper = Timer(on: loop) { [handle] in
      guard let port = handle.port else { return }
      port.sweeper?.set(after: port.sweep() ? .zero : Self.sweepInterval)
    }
    sweeper?.set(after: Self.sweepInterval)
  }

  /// Expires some of what is due. Returns whether there is more.
  package func sweep() -> Bool {
    hub.withTable { table in
      table.makeRoom(forRuns: hub.runMemory.value)
      return table.sweep()
    }
  }

  package func countMissed(_ count: Int) { missed = missed.saturatingAdding(count) }

  /// Lets this loop's readers see everything that has been committed.
  package func refresh() { withFreshTable { _ in } }

  /// Runs `body` under the lock with all of this loop's views up to date, then wakes their readers.
  func withFreshTable<Result, Failure>(
    _ body: (SubjectTable) throws(Failure) -> Result
  ) throws(Failure) -> Result {
    var changed: [SubjectView] = []
    defer { for view in changed { view.wakeCursors() } }
    return try hub.withTable { table throws(Failure) in
      sequence = table.sequence
      if table.isPersistent { storedSequence = table.storedSequence }
      swap(&changed, &inbox.staleViews)
      for (watch, view, hold) in inbox.matches {
        watch.reader?.add(view, .at(0), hold: hold)
        changed.append(view)
      }
      inbox.matches = []
      for view in changed {
        view.isStale = false
        view.snapshot = view.subject.snapshot
      }
      return try body(table)
    }
  }

  func slice(of subject: Subject, offsets: Range<Int>, bytes: Int) -> SubjectTable.Slice {
    if let lastPage, lastPage.offsets == offsets,
      lastPage.page.start.incarnation == subject.incarnation
    {
      return .resident(lastPage.page)
    }
    let slice = hub.withTable { $0.slice(of: subject, offsets: offsets, bytes: bytes) }
    if case .resident(let page) = slice { lastPage = (page, offsets) }
    return slice
  }

  /// Reads evicted records, as many as fit `bytes` when framed.
  func load(
    _ offsets: Range<Int>, of subject: Subject, bytes: Int,
    then completion: @escaping (Result<Excerpt, StoreError>) -> Void
  ) {
    let completion = LoopBound(completion, on: loop)
    hub.store.read(
      incarnation: subject.incarnation, offsets: offsets, bytes: bytes, overhead: Page.framing
    ) {
      result in completion.send { $0(result) }
    }
  }

  /// Commits what has been admitted, then answers publishers and wakes readers.
  ///
  /// It runs once a turn however many requests came in, which is what groups commits and writes.
  private func synchronize() {
    hub.commit()
    var settled: [Submission] = []
    var passed: [(barrier: Barrier, error: StoreError?)] = []
    withFreshTable { table in
      swap(&settled, &inbox.settled)
      inbox.settled.reserveCapacity(settled.count)
      swap(&passed, &inbox.passed)
      inbox.isSignalled = false
      gatherer?.cancel()
      guard table.hasWork else { return }
      if let end = table.gatheringUntil { gatherer?.set(at: end) } else { table.signal(inbox) }
    }
    for submission in settled { submission.complete() }
    for (barrier, error) in passed { barrier.completion(error) }
  }
}

/// Stands in for a weak reference, which would slow every strong one to so busy an object.
private final class Handle {
  unowned var port: SubjectPort?
}
