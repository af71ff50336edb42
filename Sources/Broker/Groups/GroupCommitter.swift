import Core
import Log
import Subjects

/// Stores a group's state, one commit at a time. All that changes meanwhile shares the next.
final class GroupCommitter {
  /// What one commit stores, and what follows from that.
  typealias Contents = (state: [StateEdit], didCommit: () -> Void)
  typealias Completion = (StoreError?) -> Void

  private static let timeout = Interval.seconds(5)
  /// How long a commit waits for the workers of the last one. Each has to take and work before its next `ack`.
  private static let longestWaitForWorkers = Interval.milliseconds(5)

  /// Gives all that has changed. Its argument says whether the state is wanted, or only `didCommit`.
  var contents: ((_ isStored: Bool) -> Contents)?
  var onCommit: () -> Void = {}
  private let log: Name
  private let fence: Fence?
  private let author: DurableWrite
  private let isStored: Bool
  private let subjects: SubjectPort
  private let window: GroupCommitWindow
  private lazy var windowTimer = Timer(on: subjects.loop) { [weak self] in self?.flush() }
  private var hasChanges = false
  /// Set once a commit has been refused for good. What it had is then in memory alone.
  private var wasRefused = false
  private var attempt: Attempt?
  /// Those that wait for the commit that is under way, and for the one after.
  private var waitingForThis: [Completion] = []
  private var waitingForNext: [Completion] = []
  private lazy var watchdog = Timer(on: subjects.loop) { [weak self] in
    self?.fail(with: StoreError("the store is slow to answer"))
  }

  init(of group: Name, storedIn storage: GroupStorage, in context: LoopContext) {
    log = storage.log
    fence = storage.fence
    author = DurableWrite(by: Name(ofGroup: group))
    isStored = context.storesDefinition(of: group)
    subjects = context.subjects
    window = GroupCommitWindow(maxDelay: Self.longestWaitForWorkers, clock: context.loop.clock)
  }

  /// Whether all that has changed is stored.
  var isIdle: Bool { !hasChanges && attempt == nil }

  var canFlush: Bool {
    hasChanges && attempt == nil && window.deadline(for: waitingForNext.count) == nil
  }

  func noteChange() { hasChanges = true }

  /// Calls back once all that has changed so far is stored, or with an error if the outcome is unknown.
  /// The next `flush` begins that.
  func whenCommitted(_ completion: @escaping Completion) {
    if wasRefused { return completion(.groupIsGone) }
    guard !isIdle else { return completion(nil) }
    if let failure = attempt?.failure { return completion(failure) }
    if hasChanges { waitingForNext.append(completion) } else { waitingForThis.append(completion) }
    if isStored, !watchdog.isSet { watchdog.set(after: Self.timeout) }
  }

  func flush() {
    guard hasChanges, attempt == nil else { return }
    if let deadline = window.deadline(for: waitingForNext.count) {
      return windowTimer.set(at: deadline)
    }
    windowTimer.cancel()
    guard let (state, didCommit) = contents?(isStored) else { return }
    hasChanges = false
    swap(&waitingForThis, &waitingForNext)
    guard isStored else { return finish(didCommit) }
    var change = Change(to: log)
    change.extras.state = state
    change.extras.fence = fence
    change.durableWrite = author
    attempt = Attempt(change, on: subjects, retries: true) { [self] outcome in
      attempt = nil
      guard case .success = outcome else {
        wasRefused = true
        return fail(with: .groupIsGone)
      }
      window.commitDidEnd(durableWrites: waitingForThis.count, whileWaiting: waitingForNext.count)
      finish(didCommit)
    }
    attempt?.onDelay = { [weak self] in
      if let failure = self?.attempt?.failure { self?.fail(with: failure) }
    }
  }

  /// Stores nothing more. A single server's log goes, and its keyed state with it.
  func close(deletingLog: Bool) {
    contents = nil
    windowTimer.cancel()
    attempt?.withdraw()
    fail(with: .groupIsGone)
    if deletingLog, fence == nil {
      _ = Attempt(Change(deletingLog: log), on: subjects, retries: true) { _ in }
    }
  }

  private func finish(_ didCommit: () -> Void) {
    let waiting = waitingForThis
    waitingForThis = []
    watchdog.cancel()
    if !waitingForNext.isEmpty { watchdog.set(after: Self.timeout) }
    didCommit()
    onCommit()
    for completion in waiting { completion(nil) }
  }

  private func fail(with error: StoreError) {
    let waiting = waitingForThis + waitingForNext
    waitingForThis = []
    waitingForNext = []
    watchdog.cancel()
    for completion in waiting { completion(error) }
  }
}

extension StoreError {
  fileprivate static var groupIsGone: Self { Self("the group has moved or gone") }
}
