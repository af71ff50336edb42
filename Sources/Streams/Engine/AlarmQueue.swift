package import Core

/// The alarms of a stage that has one for each thing that it is waiting to emit, oldest first.
///
/// Each is thus released by an event of its own, and keeps its place among other timers with the same
/// deadline. A save writes only about as many as have been set, fired or removed.
package final class AlarmQueue {
  private let context: Context
  private var alarms = SegmentedQueue<Alarm>()

  package init(in context: Context) { self.context = context }

  package var count: Int { alarms.count }

  /// Adds an alarm for a time on the run's clock, `Context.now`.
  package func append(at deadline: Instant) { append().set(at: deadline) }

  /// If the first alarm has fired, removes it and returns the event of its firing.
  package func takeFiring() -> EventOrder? {
    guard let order = alarms.first?.takeFiring() else { return nil }
    alarms.popFirst()
    return order
  }

  /// Like `takeFiring`, but the alarm stays, and fires again at once.
  package func repeatFiring() -> EventOrder? {
    guard let alarm = alarms.first, let order = alarm.takeFiring() else { return nil }
    alarm.set(after: .zero)
    alarms.markChanged(at: alarms.startIndex)
    return order
  }

  /// Saves the alarms, or replaces them with those that were saved.
  ///
  /// - Parameter countInVersion1: How many to restore from version 1, which saved no count here.
  package func transfer(_ archive: Archive, countInVersion1: Int? = nil) {
    guard archive.isRestoring else { return alarms.save(to: archive) { archive.transfer($0) } }
    alarms = SegmentedQueue()
    if archive.version < 2, let countInVersion1 {
      for _ in 0..<countInVersion1 { archive.transfer(append()) }
    } else {
      SegmentedQueue<Alarm>.restoreElements(from: archive) { archive.transfer(append()) }
    }
  }

  private func append() -> Alarm {
    let alarm = Alarm(in: context)
    alarm.didFire = { [weak self, index = alarms.endIndex] in self?.alarms.markChanged(at: index) }
    alarms.append(alarm)
    return alarm
  }
}
