/// Counts durations in fixed buckets, for metrics.
package struct Histogram: Sendable {
  /// The inclusive upper bound of each bucket.
  package static let bounds = [100, 250, 500, 1000, 2500, 5000, 10_000, 25_000, 100_000, 1_000_000]
    .map { microseconds in Interval(nanoseconds: microseconds * 1000) }

  /// The count of each bucket, which is not cumulative. A last one counts the durations above every
  /// bound.
  package private(set) var counts = [Int](repeating: 0, count: bounds.count + 1)
  package private(set) var sum = Interval.zero

  package init() {}

  package mutating func add(_ duration: Interval) {
    counts[Self.bounds.firstIndex { duration <= $0 } ?? Self.bounds.count] += 1
    sum = sum + duration
  }
}
