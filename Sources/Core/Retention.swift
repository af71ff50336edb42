/// How much of its past a log keeps.
package struct Retention: Hashable, Sendable {
  package var values = 100_000
  package var bytes = 16 << 20
  package var age: Interval? = .hours(24)

  package init() {}
}
