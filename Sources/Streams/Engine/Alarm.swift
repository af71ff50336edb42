package import Core

/// A stage's timer. It wakes the stage, and is cancelled by being dropped.
package final class Alarm {
  /// What one takes, for a stage that has many.
  package static let footprint = 192

  /// If set, this is called with each firing, and the stage is woken after it.
  package var onFiring: ((EventOrder) -> Void)?

  private let context: Context
  private var timer: Timer?
  private var deadline: Instant? {
    didSet {
      context.run.clock.addRunningAlarms((deadline == nil ? 0 : 1) - (oldValue == nil ? 0 : 1))
    }
  }
  private var period: Interval?
  private var firing: EventOrder?
  /// Its place among the settings of the run's alarms, which decides between equal deadlines.
  private(set) var settingNumber = 0

  package init(in context: Context) { self.context = context }

  deinit { cancel() }

  /// True from being set until the firing is taken.
  package var isSet: Bool { deadline != nil }

  /// Replaces any earlier setting, and forgets a firing that was not taken.
  package func set(after interval: Interval) { set(at: context.now + interval, period: nil) }

  /// Fires at each multiple of `period` from now. Firings that a late loop missed count as one,
  /// and lateness does not move the ones after it.
  package func set(every period: Interval) { set(at: context.now + period, period: period) }

  /// The deadline is on the clock of `Context.now`.
  package func set(at deadline: Instant) { set(at: deadline, period: nil) }

  package func cancel() {
    timer?.cancel()
    deadline = nil
    firing = nil
  }

  /// If the alarm has fired, returns the age of that event, once.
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
    // The period is the one that the stage has just set, since an edit may have changed it. If the
    // stage had none before, the alarm stays as it was just set.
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
    context.run.beginEvent()
    firing = context.order
    if let onFiring, let order = takeFiring() { onFiring(order) }
    context.wake()
  }
}

extension Archive {
  package func transfer(_ alarm: Alarm) { alarm.transfer(self) }
}
