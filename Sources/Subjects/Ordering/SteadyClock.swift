import Core
import Log

/// The clock that stamps and ages records, keys and subjects.
///
/// It runs with the monotonic clock, so setting the system's clock removes nothing and reorders
/// nothing. Downtime counts by the system's clock, and never below zero.
struct SteadyClock {
  /// A smaller difference from the system's clock may only be the time between two readings.
  private static let tolerance = 100_000

  private let clock: any Clock
  /// What it read when the monotonic clock read zero, or `nil` if it is the system's clock itself.
  private var origin: Timestamp?
  private(set) var history = ClockHistory()

  /// It follows the system's clock if its times are to be compared with those of other machines.
  init(_ clock: any Clock, followsSystem: Bool) {
    self.clock = clock
    if !followsSystem { set(to: clock.date) }
  }

  var now: Timestamp {
    origin.map { $0 + Interval(nanoseconds: clock.now.nanoseconds) } ?? clock.date
  }

  /// Goes on from what a store held.
  mutating func resume(_ history: ClockHistory, notBefore last: Timestamp) {
    self.history = history
    let correction = history.latest?.microseconds ?? 0
    set(
      to: max(last, Timestamp(microseconds: clock.date.microseconds.saturatingAdding(-correction))))
  }

  /// If the system's clock has been set, returns the correction for the times after `last`.
  mutating func noticeJump(after last: Timestamp) -> ClockHistory.Correction? {
    let time = now
    let difference = clock.date.microseconds - time.microseconds
    guard abs(difference - (history.latest?.microseconds ?? 0)) > Self.tolerance else { return nil }
    let since = max(time, Timestamp(microseconds: last.microseconds + 1))
    let correction = ClockHistory.Correction(since: since, microseconds: difference)
    history.append(correction)
    return correction
  }

  private mutating func set(to time: Timestamp) {
    origin = time - Interval(nanoseconds: clock.now.nanoseconds)
  }
}
