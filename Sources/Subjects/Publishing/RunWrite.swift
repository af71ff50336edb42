package import Core

/// Marks a change as a durable run's, and holds what has to be committed with it.
package final class RunWrite: Sendable {
  /// A change to another subject that is committed if and only if the run's own is.
  ///
  /// It never waits for room, which the run has reserved before, so a run's commit cannot be held up
  /// half way.
  package struct Companion: Sendable {
    package var change: Change
    /// The settings of a private subject that the change creates if it is not there.
    package let settingsIfNew: SubjectSettings?

    package init(_ change: Change, settingsIfNew: SubjectSettings? = nil) {
      self.change = change
      self.settingsIfNew = settingsIfNew
    }
  }

  package let pipeline: Name
  package let companions: [Companion]

  package init(of pipeline: Name, with companions: [Companion] = []) {
    self.pipeline = pipeline
    self.companions = companions
  }
}
