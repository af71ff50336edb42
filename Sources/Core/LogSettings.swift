/// The bounds of a subject's or a shared pipeline's log, and what happens at them.
package struct LogSettings: Hashable, Sendable {
  package enum WhenFull: String, CaseIterable, Sendable {
    case dropOldest, block
  }

  package var retention = Retention()
  package var whenFull = WhenFull.dropOldest

  package init() {}
}
