package import Core

/// A timer for a stage. When it fires it wakes the stage, whose next poll calls `takeFiring`.
///
/// It runs on the run's own clock, so it can be saved and restored. Dropping it cancels it.
package final class Alarm {
  /// Roughly the bytes that one alarm takes, for a stage that has many.
  package static let footprint = 192

  /// If set, it takes each firing just before the stage is woken. A stage with many alarms uses
  /// this to learn which one fired without asking them all.
  package var onFiring: ((EventOrder) -> Void)?
  /// Tells an `AlarmQueue` that the alarm has to be saved again.
  var didFire: (() -> Void)?

  private let context: Context
  private var timer: Timer?
  private var deadline: Instant? {
    didSet {
      context.run.clock.addRunningAlarms((deadline == nil ? 0 : 1) - (oldValue == nil ? 0 : 1))
    }
  }
  private var period: Interval?
  /// The event of a firing that has not been taken yet.
  private var firing: EventOrder?
  /// Orders alarms that have equal deadlines when they are restored.
  private(set) var settingNumber = 0

  package init(in context: Context) { self.context = context }

  deinit { cancel() }

  /// True from being set until the firing is taken.
  package var isSet: Bool { deadline != nil }

  /// Replaces any earlier setting, and forgets a firing that was not taken.
  package func set(after interval: Interval) { set(at: context.now + interval, period: nil) }

  /// Fires at each multiple of `period` from now. If the firing is taken late, the missed ones
  /// count as one, and the later ones keep their times.
  package func set(every period: Interval) { set(at: context.now + period, period: period) }

  /// Fires at a time on the run's clock, `Context.now`.
  package func set(at deadline: Instant) { set(at: deadline, period: nil) }

  package func cancel() {
    timer?.cancel()
    deadline = nil
    firing = nil
  }

  /// Returns the event of the firing, once, or `nil` if the alarm has not fired.
  package func takeFiring() -> EventOrder? {
    guard let order = firing.take() else { return nil }
    if let last = deadline.take(), let period, period > .zero {
      let missed = max(0, (context.now - last).nanoseconds / period.nanoseconds)
      set(at: last + period * (missed + 1), period: period)
    }
    return order
  }

  func startTimer() {
    guard let deadline, firing == nil else { return }
    timer = timer ?? Timer(on: context.environment.loop) { [weak self] in self?.fire() }
    timer?.set(at: context.run.clock.loopTime(at: deadline))
  }

  fileprivate func transfer(_ archive: Archive) {
    var savedDeadline = deadline
    var savedPeriod = period
    var savedFiring = firing
    var savedSettingNumber = settingNumber
    archive.transfer(&savedDeadline)
    archive.transfer(&savedPeriod)
    archive.transfer(&savedFiring)
    archive.transfer(&savedSettingNumber)
    // The saved period is ignored, because an edit may have changed it and the stage has just set
    // the new one. If an edit has given the stage its first period, the alarm stays as just set.
    guard archive.isRestoring, savedPeriod != nil || period == nil else { return }
    deadline = savedDeadline
    firing = savedFiring
    settingNumber = savedSettingNumber
    timer?.cancel()
    archive.restoredAlarms.append(self)
  }

  private func set(at deadline: Instant, period: Interval?) {
    self.deadline = deadline
    self.period = period
    firing = nil
    settingNumber = context.run.clock.nextSettingNumber()
    startTimer()
  }

  private func fire() {
    guard !context.run.clock.putsOff(self) else { return }
    context.run.beginEvent()
    firing = context.order
    didFire?()
    if let onFiring, let order = takeFiring() { onFiring(order) }
    context.wake()
  }
}

extension Archive {
  package func transfer(_ alarm: Alarm) { alarm.transfer(self) }
}
