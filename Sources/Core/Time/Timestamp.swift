/// A wall-clock time. Unlike an `Instant`, it can be stored and shown to clients.
package struct Timestamp: Hashable, Comparable, Sendable {
  /// Since the Unix epoch.
  package var microseconds: Int

  package init(microseconds: Int) { self.microseconds = microseconds }

  /// Earlier than every real time.
  package static var earliest: Self { Self(microseconds: .min) }
  /// Later than every real time.
  package static var never: Self { Self(microseconds: .max) }

  package var seconds: Double { Double(microseconds) / 1_000_000 }

  package static func < (lhs: Self, rhs: Self) -> Bool { lhs.microseconds < rhs.microseconds }

  package static func + (lhs: Self, rhs: Interval) -> Self {
    Self(microseconds: lhs.microseconds.saturatingAdding(rhs.nanoseconds / 1000))
  }

  /// It saturates at about three centuries.
  package static func - (lhs: Self, rhs: Self) -> Interval {
    let negated = rhs.microseconds.saturatingMultiplied(by: -1)
    return Interval(nanoseconds: 1000) * lhs.microseconds.saturatingAdding(negated)
  }

  package static func - (lhs: Self, rhs: Interval) -> Self {
    Self(microseconds: lhs.microseconds.saturatingAdding(rhs.nanoseconds / -1000))
  }
}
