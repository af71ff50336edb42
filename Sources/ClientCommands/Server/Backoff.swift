import Core
import Reactor

/// Waits between attempts, for longer each time, and gives up when the server stays away.
struct Backoff {
  private static let longestDelay = Interval.seconds(3)
  /// A server that has never been reached is more likely a wrong `--url` than one that restarts.
  private static let firstContactTimeout = Interval.seconds(5)

  private let connection: Connection
  private let defaultTimeout: Interval?
  private let report: (String) -> Void
  /// Outages are timed by its `date`, since idempotency keys expire even while this machine sleeps.
  private let clock = SystemClock()
  private var delay = Interval.milliseconds(100)
  private var startOfAttempt: Timestamp
  /// When the first attempt failed of which it is unknown whether the server has acted on it.
  private var startOfOutage: Timestamp?
  private var lastReport: String?

  /// - Parameter timeout: Applies unless the user has given one. With `nil` there is no limit.
  init(
    on connection: Connection, timeout: Interval?,
    report: @escaping (String) -> Void = Console.complain
  ) {
    self.connection = connection
    self.report = report
    defaultTimeout = timeout
    startOfAttempt = clock.date
  }

  /// Repeats an attempt until it ends in anything but an `Interruption`.
  func retrying<Result>(until shouldStop: () -> Bool = { false }, _ attempt: () throws -> Result)
    throws -> Result
  {
    var backoff = self
    backoff.startOfAttempt = clock.date
    while true {
      do {
        return try attempt()
      } catch let interruption as Interruption {
        try backoff.wait(after: interruption, until: shouldStop)
      }
    }
  }

  /// Returns when it is time for another attempt, or throws if there is to be none.
  mutating func wait(after interruption: Interruption, until shouldStop: () -> Bool = { false })
    throws
  {
    if !interruption.isBackPressure, startOfOutage == nil {
      // An attempt takes longer than this only if the machine has slept, which counts as an outage.
      startOfOutage = min(clock.date, startOfAttempt + Connection.longestSilence)
    }
    try requireTimeLeft(after: interruption)
    if lastReport != interruption.description { report("\(interruption) Trying again.") }
    lastReport = interruption.description

    // The pause is random, so that the clients of a server that restarts do not all return at once.
    let pause = Interval(nanoseconds: .random(in: delay.nanoseconds / 2...delay.nanoseconds))
    let end = clock.now + max(pause, interruption.retryAfter)
    while case let now = clock.now, now < end {
      if shouldStop() { throw Stopped() }
      min(end - now, Connection.tick).sleep()
    }
    try requireTimeLeft(after: interruption)
    delay = min(delay * 2, Self.longestDelay)
    startOfAttempt = clock.date
  }

  private func requireTimeLeft(after interruption: Interruption) throws {
    let timeout =
      connection.server.retryTimeout
      ?? (connection.hasConnected ? defaultTimeout : Self.firstContactTimeout)
    guard let timeout, let startOfOutage, clock.date >= startOfOutage + timeout else { return }
    let advice = connection.hasConnected ? "" : " Is the server running, and is --url right?"
    throw CommandError("gave up after \(timeout). \(interruption)\(advice)")
  }
}
