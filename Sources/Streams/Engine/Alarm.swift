package import Core

/// A stage's timer. It wakes the stage, and is cancelled by being dropped.
package final class Alarm {
  /// What one takes, for a stage that has many.
  package static let footprint = 192

  private let context: Context
  private var timer: Timer?
  private var deadline: Instant?
  private var period: Interval?
  private var firing: Age?

  package init(in context: Context) { self.context = context }

  deinit { timer?.cancel() }

  /// True from being set until the firing is taken.
  package var isSet: Bool { deadline != nil }

  /// Replaces any earlier setting, and forgets a firing that was not taken.
  package func set(after interval: Interval) { set(at: now + interval, period: nil) }

  /// Fires at each multiple of `period` from now. Firings that a late loop missed count as one,
  /// and lateness does not move the ones after it.
  package func set(every period: Interval) { set(at: now + period, period: period) }

  package func set(at deadline: Instant) { set(at: deadline, period: nil) }

  package func cancel() {
    timer?.cancel()
    deadline = nil
    firing = nil
  }

  /// If the alarm has fired, returns the age of that event, once.
  package func takeFiring() -> Age? {
    guard let age = firing.take() else { return nil }
    if let last = deadline.take(), let period, period > .zero {
      let missed = max(0, (now - last).nanoseconds / period.nanoseconds)
      set(at: last + period * (missed + 1), period: period)
    }
    return age
  }

  private var now: Instant { context.environment.loop.now }

  private func set(at deadline: Instant, period: Interval?) {
    self.deadline = deadline
    self.period = period
    firing = nil
    timer = timer ?? Timer(on: context.environment.loop) { [weak self] in self?.fire() }
    timer?.set(at: deadline)
  }

  private func fire() {
    context.run.beginEvent()
    firing = context.age
    context.wake()
  }
}
