/// One thread's scheduler: its mail, its timers and its jobs.
///
/// It knows no sockets and no system clock. The reactor turns it between polls, and tests turn it
/// by hand. Only `mailbox` may be used from another thread.
package final class Loop {
  /// After this long on jobs, a turn ends so that sockets are served.
  private static let timeSlice = Interval.milliseconds(1)
  /// Ends a turn on a clock that stands still.
  private static let jobsPerTurn = 1024

  package let mailbox: Mailbox
  private let clock: any Clock
  private var jobs = Deque<any Job>()
  private var timers = Heap<Timer.Key, Timer>()
  private var timersSet = 0

  package init(clock: any Clock, mailbox: Mailbox) {
    self.clock = clock
    self.mailbox = mailbox
  }

  package var now: Instant { clock.now }
  package var date: Timestamp { clock.date }

  package var hasJobs: Bool { !jobs.isEmpty }
  package var nextDeadline: Instant? { timers.first?.key.deadline }

  package func schedule(_ job: some Job) {
    guard !job.isScheduled else { return }
    job.isScheduled = true
    jobs.append(job)
  }

  /// Spares a wide fan-out the queue's growing step by step, and the memory that each step leaves.
  package func expect(jobs count: Int) { jobs.reserveCapacity(jobs.count + count) }

  /// Both phases, for a driver that has no sockets to serve between them.
  package func turn() {
    attendToNews()
    runJobs()
  }

  /// Reads the mail, and fires the timers that are due.
  package func attendToNews() {
    mailbox.deliver()
    let start = now
    for _ in 0..<timers.count {
      guard fireTimer(dueBy: start) else { break }
    }
  }

  /// Runs jobs in the order they were scheduled, for one slice of time.
  package func runJobs() {
    let end = now + Self.timeSlice
    for _ in 0..<Self.jobsPerTurn {
      guard runJob(), now < end else { return }
    }
  }

  /// Runs the next job, if there is one.
  @discardableResult
  package func runJob() -> Bool {
    guard let job = jobs.popFirst() else { return false }
    job.isScheduled = false
    job.run()
    return true
  }

  /// Fires the earliest timer, if it is due. Timers with one deadline go in the order they were set.
  @discardableResult
  package func fireTimer(dueBy instant: Instant) -> Bool {
    guard let (key, timer) = timers.first, key.deadline <= instant else { return false }
    timers.remove(timer)
    timer.action()
    return true
  }

  func set(_ timer: Timer, at deadline: Instant) {
    timersSet += 1
    timers.set(timer, key: Timer.Key(deadline: deadline, order: timersSet))
  }

  func cancel(_ timer: Timer) { timers.remove(timer) }
}
