/// A source or an operator that a definition can name. An instance is one checked use of it.
protocol Catalogued: Sendable {
  static var entry: Entry { get }
  static var statefulness: Statefulness { get }

  /// The members that its state depends on, such as a `scan`'s `initial`. If an edit changes one,
  /// the state cannot be carried over.
  static var definingMembers: [String] { get }

  /// Whether it can hold a value for a timer, and then emit it with the time of its publishing.
  static var mayDelayValues: Bool { get }

  init(_ operands: Operands) throws(DefinitionError)
}

extension Catalogued {
  static var statefulness: Statefulness { .state }

  static var mayDelayValues: Bool { false }

  static var definingMembers: [String] { ["initial", "key"] }
}

/// What a source or an operator remembers, which decides what an edit may do to it.
enum Statefulness: String {
  /// It remembers nothing, so it may be added, changed and removed freely.
  case none
  /// Like `none`, but it may have publishes that are waiting for room.
  case effect
  /// It may remember something, and while it does it cannot be removed.
  case state
  /// It has state for each of its inputs, as `zip` does, so none of them can be removed either.
  case stateByInput
  /// It subscribes to a publisher for each value, group or error.
  case stateWithInnerPublishers

  var hasState: Bool { self != .none && self != .effect }
}
