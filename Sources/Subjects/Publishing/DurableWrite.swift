package import Core

/// Marks a change as that of a durable writer, which is also a `DurableReader`, and holds what has
/// to be committed with it.
package final class DurableWrite: Sendable {
  /// A change to another subject that is committed if and only if the writer's own is.
  ///
  /// It never waits for room, which the writer has reserved before, so the commit cannot be held up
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

  /// The name that it has as a reader.
  package let author: Name
  package let companions: [Companion]

  package init(by author: Name, with companions: [Companion] = []) {
    self.author = author
    self.companions = companions
  }
}
