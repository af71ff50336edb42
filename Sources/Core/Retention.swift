/// How much history a log keeps. The oldest values go when any of the three bounds is passed.
package struct Retention: Hashable, Sendable {
  package var values = 100_000
  package var bytes = 16 << 20
  /// `nil` if values never expire.
  package var age: Interval? = .hours(24)

  package init() {}
}
