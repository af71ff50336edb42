import Core

/// A run's own time, and the count of its alarms.
///
/// The clock reads zero at subscription and stands still from a save to the restore, so a restored
/// alarm has as long to go as it had when it was saved.
struct RunClock {
  /// What the loop's clock reads when this one reads zero.
  private var offset: Interval
  private var alarmSettings = 0
  private var runningAlarms = 0
  /// Set during a poll, to the alarms that have become due since it began.
  private var heldAlarms: [Alarm]?

  init(on loop: Loop) { offset = Interval(nanoseconds: loop.now.nanoseconds) }

  var hasRunningAlarms: Bool { runningAlarms > 0 }

  func now(on loop: Loop) -> Instant { loop.now + offset * -1 }

  /// What the loop's clock reads when this one reads `instant`.
  func loopTime(at instant: Instant) -> Instant { instant + offset }

  /// Numbers each setting of an alarm, so that equal deadlines keep their order after a restore.
  mutating func nextSettingNumber() -> Int {
    alarmSettings += 1
    return alarmSettings
  }

  mutating func addRunningAlarms(_ count: Int) { runningAlarms += count }

  mutating func transferSettingCount(_ archive: Archive) { archive.transfer(&alarmSettings) }

  /// Sets the clock so that it reads `time` now.
  mutating func resume(at time: Instant, on loop: Loop) { offset = loop.now - time }

  /// A poll that takes long is interrupted, and its loop's timers go on. No alarm may fire then,
  /// since its stage may be half way through a change.
  mutating func holdAlarms() { heldAlarms = [] }

  /// Returns whether the alarm has to wait for `releaseAlarms`.
  mutating func putsOff(_ alarm: Alarm) -> Bool { heldAlarms?.append(alarm) != nil }

  mutating func releaseAlarms() -> [Alarm] { heldAlarms.take() ?? [] }
}
