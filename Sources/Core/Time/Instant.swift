/// A reading of a monotonic clock. Timers use it, and it means nothing in another process.
package struct Instant: Hashable, Comparable, Sendable {
  package var nanoseconds: Int

  package init(nanoseconds: Int) { self.nanoseconds = nanoseconds }

  package static func < (lhs: Self, rhs: Self) -> Bool { lhs.nanoseconds < rhs.nanoseconds }

  package static func + (lhs: Self, rhs: Interval) -> Self {
    Self(nanoseconds: lhs.nanoseconds.saturatingAdding(rhs.nanoseconds))
  }

  package static func - (lhs: Self, rhs: Self) -> Interval {
    Interval(nanoseconds: lhs.nanoseconds - rhs.nanoseconds)
  }
}
