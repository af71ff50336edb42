package import Core
import Glibc
import Synchronization

/// Set by the signal handler, which may touch nothing but an atomic.
private let wasSignalled = Atomic(false)

/// `weir work`: runs a command for each value of a group, with a thread and a `Worker` for each job.
package final class WorkerPool: Sendable {
  private struct State {
    /// How many more times the command may be started, if there is a limit.
    var remainingRuns: Int?
    /// For each value that a worker has, the attempt that the server has last given to this process.
    var attempts: [String: Int] = [:]
    var firstError: (any Error)?
  }

  let group: Name
  let command: [String]
  let server: ServerOptions
  private let state: Locked<State>

  /// Throws if the program does not exist, before that can cost any value an attempt.
  package init(running command: [String], for group: Name, limit: Int?, on server: ServerOptions)
    throws
  {
    try ChildProcess.requireProgram(command.first ?? "")
    self.group = group
    self.command = command
    self.server = server
    state = Locked(State(remainingRuns: limit))
  }

  /// Returns at the limit, or after SIGINT or SIGTERM, once the commands that run have ended.
  package func run(jobs: Int) throws {
    Self.handleSignals()
    var threads: [pthread_t] = []
    while threads.count < jobs, let thread = startThread() { threads.append(thread) }
    for thread in threads { pthread_join(thread, nil) }
    if let error = state.withLock({ $0.firstError }) { throw error }
  }

  /// Whether to take no more values.
  var isStopping: Bool {
    wasSignalled.load(ordering: .relaxed) || state.withLock { $0.firstError != nil }
  }

  /// Counts a run before its value is taken, so that no value is taken beyond the limit.
  func reserveRun() -> Bool {
    state.withLock { state in
      guard state.remainingRuns != 0 else { return false }
      state.remainingRuns = state.remainingRuns.map { $0 - 1 }
      return true
    }
  }

  /// Returns `false` if another worker has this value. A server that has restarted delivers again all
  /// that was out, and the run that is under way then stands for the new attempt too.
  func claim(_ delivery: Delivery) -> Bool {
    state.withLock { $0.attempts.updateValue(delivery.attempt, forKey: delivery.id) == nil }
  }

  func latestAttempt(at delivery: Delivery) -> Int {
    state.withLock { $0.attempts[delivery.id] } ?? delivery.attempt
  }

  func release(_ delivery: Delivery) { state.withLock { $0.attempts[delivery.id] = nil } }

  private func startThread() -> pthread_t? {
    var thread = pthread_t()
    // The pool outlives the thread, because `run` waits for it.
    let code = pthread_create(
      &thread, nil,
      { pool in
        if let pool { Unmanaged<WorkerPool>.fromOpaque(pool).takeUnretainedValue().runWorker() }
        return nil
      }, Unmanaged.passUnretained(self).toOpaque())
    if code != 0 { stop(because: CommandError(cannot: "start a thread", code: code)) }
    return code == 0 ? thread : nil
  }

  private func runWorker() {
    do { try Worker(in: self).run() } catch { stop(because: error) }
  }

  private func stop(because error: any Error) {
    state.withLock { $0.firstError = $0.firstError ?? error }
  }

  private static func handleSignals() {
    // A global is made on first use, which must not happen in a handler.
    wasSignalled.store(false, ordering: .relaxed)
    // If it was inherited as ignored, the kernel would discard the commands' exit statuses.
    signal(SIGCHLD, SIG_DFL)
    for number in [SIGINT, SIGTERM] {
      signal(number) { _ in
        wasSignalled.store(true, ordering: .relaxed)
        // A second signal ends the process at once.
        signal(SIGINT, SIG_DFL)
        signal(SIGTERM, SIG_DFL)
      }
    }
  }
}
