/// How much of its past a log keeps.
package struct Retention: Hashable, Sendable {
  package var values = 100_000
  package var bytes = 16 << 20
  package var age: Interval? = .hours(24)

  package init() {}
}

/// The bounds of a subject's or a shared pipeline's log, and what happens at them.
package struct LogSettings: Hashable, Sendable {
  package enum WhenFull: String, CaseIterable, Sendable {
    case dropOldest, block
  }

  package var retention = Retention()
  package var whenFull = WhenFull.dropOldest

  package init() {}
}
