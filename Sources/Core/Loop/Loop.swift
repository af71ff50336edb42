/// The scheduler of one thread: it delivers messages from other threads, fires timers and runs
/// jobs.
///
/// One thread owns a loop, and with it every job and timer on it, so none of those needs a lock.
/// Other threads may use only `mailbox`. Nothing is pre-empted: a message, a timer or a job runs to
/// its end before the next begins, and so must not block.
///
/// A loop knows no sockets and no system clock. In the server the reactor turns it between polls of
/// the sockets, and tests turn it by hand on a `VirtualClock`.
package final class Loop {
  /// How long jobs may run before the pass ends, so that sockets are not starved.
  private static let timeSlice = Interval.milliseconds(1)
  /// Ends a pass on a virtual clock, where the time slice would never run out.
  private static let jobsPerPass = 1024

  package let mailbox: Mailbox
  package let clock: any Clock
  private var jobs = Deque<any Job>()
  private var timers = Heap<Timer.Key, Timer>()
  /// Numbers each setting of a timer, to order those with equal deadlines.
  private var timersSet = 0

  package init(clock: any Clock, mailbox: Mailbox) {
    self.clock = clock
    self.mailbox = mailbox
  }

  package var now: Instant { clock.now }
  package var date: Timestamp { clock.date }

  package var hasJobs: Bool { !jobs.isEmpty }
  /// When the earliest timer is due, and so how long the thread may sleep.
  package var nextDeadline: Instant? { timers.first?.key.deadline }

  /// Queues the job behind the others, unless it is queued already.
  package func schedule(_ job: some Job) {
    guard !job.isScheduled else { return }
    job.isScheduled = true
    jobs.append(job)
  }

  /// Makes room for `count` more jobs. Call it before a wide fan-out, so that the queue grows once
  /// rather than by repeated doubling.
  package func expect(jobs count: Int) { jobs.reserveCapacity(jobs.count + count) }

  /// Calls `deliverMailAndFireTimers` and then `runJobs`, for a caller that has no sockets to serve in between.
  package func runPass() {
    deliverMailAndFireTimers()
    runJobs()
  }

  /// Delivers the mailbox's messages, and then fires the timers that are due.
  package func deliverMailAndFireTimers() {
    mailbox.deliver()
    let start = now
    // The bound keeps a timer that sets itself again from holding the loop for ever.
    for _ in 0..<timers.count {
      guard fireTimer(dueBy: start) else { break }
    }
  }

  /// Runs jobs in the order they were scheduled, for one slice of time.
  package func runJobs() {
    let end = now + Self.timeSlice
    for _ in 0..<Self.jobsPerPass {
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

  /// Fires the earliest timer if it is due, and returns whether it was. Timers with equal deadlines
  /// fire in the order they were set.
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
