import Core

/// Where the windows of a `bucket` with `every` begin and end. All lengths are in microseconds.
struct WindowGrid {
  static let ruleOfSize = #""size" must be a multiple of "every", and at most 1,000 times it."#
  private static let maxOverlap = 1000

  /// How many windows hold any one time.
  let overlap: Int
  private let period: Int
  private let offset: Int

  /// Fails if the size breaks `ruleOfSize`. The period must be at least a microsecond.
  init?(period: Interval, size: Interval, offset: Interval) {
    overlap = size.nanoseconds / period.nanoseconds
    guard period * overlap == size, overlap <= Self.maxOverlap else { return nil }
    self.period = period.microseconds
    self.offset = offset.microseconds
  }

  /// The end of the first window that holds a time.
  func firstEnd(after time: Timestamp) -> Timestamp {
    let remainder = (time.microseconds - offset) % period
    return Timestamp(microseconds: time.microseconds - remainder + (remainder < 0 ? 0 : period))
  }

  /// The end of the window that comes `count` after the one with this end.
  func end(_ count: Int, after end: Timestamp) -> Timestamp {
    Timestamp(microseconds: end.microseconds + count * period)
  }

  func start(ofWindowEndingAt end: Timestamp) -> Timestamp { self.end(-overlap, after: end) }
}
