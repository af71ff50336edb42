package import Core
package import Log

/// What a client asks to add to a subject: values, an ending, or both.
package struct Change: Sendable {
  package let subject: Name
  package var values: ValueBatch
  /// Whether a `block` subject may take only the first values. The receipt says how many it took.
  package var isDivisible = false
  /// The `initial` of a `currentValue` subject, which is dropped if there is a value already.
  var isInitial = false
  /// Its provenances, signals and checkpoint need a change that is whole.
  package var extras = Extras()
  /// Set if a durable run makes the change.
  package var run: RunWrite?

  package init(to subject: Name, values: ValueBatch = ValueBatch(), ending: Ending? = nil) {
    self.subject = subject
    self.values = values
    if let ending { extras.ending = ending }
  }

  /// A log that has ended can still be deleted, or given a run's checkpoint and nothing else.
  var mayFollowEnding: Bool {
    extras.ending == .deleted
      || (extras.checkpoint != nil && values.isEmpty && extras.signals.isEmpty
        && extras.ending == nil)
  }

  /// The change that gives a subject its initial value, if its settings have one.
  init?(initialValueOf subject: Name, _ settings: SubjectSettings) {
    guard case .currentValue(let initial?) = settings.kind else { return nil }
    self.init(to: subject, values: ValueBatch(initial))
    isInitial = true
  }
}

/// What was committed of a change.
package struct Receipt: Hashable, Sendable {
  /// The place after the last value.
  package let position: Position
  package let count: Int
  /// Whether this change completed the subject, as a value does a `future`.
  package let didEnd: Bool
}
