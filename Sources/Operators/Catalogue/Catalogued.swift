/// A type that a definition can name.
protocol Catalogued: Sendable {
  static var entry: Entry { get }
  static var statefulness: Statefulness { get }

  /// The members that give its state its meaning. If an edit changes one, the state cannot go on.
  static var definingMembers: [String] { get }

  init(_ operands: Operands) throws(DefinitionError)
}

extension Catalogued {
  static var statefulness: Statefulness { .state }

  static var definingMembers: [String] { ["initial", "key"] }
}

/// What a source or an operator remembers, which decides what an edit may do to it.
enum Statefulness: String {
  /// Nothing, so it may be added, changed and removed freely.
  case none
  /// Like `none`, but what it has published may be waiting for room.
  case effect
  case state
  /// State for each of its inputs, which would change its meaning if one were removed.
  case stateByInput
  /// Its publishers are subscribed to on account of values, groups or errors.
  case stateWithInnerPublishers

  var hasState: Bool { self != .none && self != .effect }
}
