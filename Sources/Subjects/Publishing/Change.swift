package import Core
package import Log

/// What a client asks to add to a subject: values, an ending, or both.
package struct Change: Sendable {
  package let subject: Name
  package var values: ValueBatch
  /// Whether a `block` subject may take only the first values. The receipt says how many it took.
  package var isDivisible = false
  /// Set on values from a client whose signature was not checked. A subject with `verify` refuses them.
  package var isUnsigned = false
  /// The `initial` of a `currentValue` subject, which is dropped if there is a value already.
  private(set) var isInitial = false
  /// Its provenances, signals and state need a change that is not divisible.
  package var extras = Extras()
  package var durableWrite: DurableWrite?

  package init(to subject: Name, values: ValueBatch = ValueBatch(), ending: Ending? = nil) {
    self.subject = subject
    self.values = values
    if let ending { extras.ending = ending }
  }

  /// The change that gives a subject its initial value, if its settings have one.
  package init?(initialValueOf subject: Name, _ settings: SubjectSettings) {
    guard case .currentValue(let initial?) = settings.kind else { return nil }
    self.init(to: subject, values: ValueBatch(initial))
    isInitial = true
  }

  /// A subject that has ended can still be deleted, or take a write that has only keyed state.
  var mayFollowEnding: Bool {
    extras.ending == .deleted
      || (!extras.state.isEmpty && values.isEmpty && extras.signals.isEmpty && extras.ending == nil)
  }

  func key(in subject: Subject) -> IdempotencyKeys.Key? {
    guard !extras.isEmpty else { return nil }
    return extras.key.map { IdempotencyKeys.Key(incarnation: subject.incarnation, text: $0.text) }
  }
}

/// What was committed of a change.
package struct Receipt: Hashable, Sendable {
  /// The place after the last value.
  package let position: Position
  package let count: Int
  /// Whether this change completed the subject, as a value does a `future`.
  package let didEnd: Bool

  package init(position: Position, count: Int, didEnd: Bool) {
    self.position = position
    self.count = count
    self.didEnd = didEnd
  }
}
