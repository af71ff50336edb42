/// A one-shot timer that can be set again. Only its loop's thread may use it, and the action runs
/// there.
///
/// The loop keeps a timer alive while it is set, so dropping one does not cancel it.
package final class Timer: HeapElement {
  struct Key: Comparable {
    let deadline: Instant
    let order: Int

    static func < (lhs: Self, rhs: Self) -> Bool {
      (lhs.deadline, lhs.order) < (rhs.deadline, rhs.order)
    }
  }

  package var heapIndex: Int?
  let action: () -> Void
  private unowned let loop: Loop

  package init(on loop: Loop, action: @escaping () -> Void) {
    self.loop = loop
    self.action = action
  }

  package var isSet: Bool { heapIndex != nil }

  /// Replaces any earlier setting.
  package func set(at deadline: Instant) { loop.set(self, at: deadline) }
  package func set(after interval: Interval) { set(at: loop.now + interval) }
  package func cancel() { loop.cancel(self) }
}
