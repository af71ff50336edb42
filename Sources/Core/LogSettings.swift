/// The retention of a subject's or a shared pipeline's log, and what a full log does.
package struct LogSettings: Hashable, Sendable {
  /// Whether a full log drops values that a subscriber has yet to read, or makes publishers wait.
  package enum WhenFull: String, CaseIterable, Sendable {
    case dropOldest, block

    /// From another target, `== .block` would compare the raw strings.
    package var blocks: Bool { if case .block = self { true } else { false } }
  }

  package var retention = Retention()
  package var whenFull = WhenFull.dropOldest

  package init() {}
}
