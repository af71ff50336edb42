/// The address of one value of keyed state.
///
/// Keyed state is whatever has to be durable besides the subjects, such as the definitions and
/// checkpoints of pipelines. Stores keep it without knowing what it means, so a new durable thing
/// needs only an owner of its own.
package struct StateKey: Hashable, Sendable {
  /// Whose value it is. All of an owner's values can be removed at once.
  package let owner: String
  /// A group of the owner's values, which can also be removed at once.
  package let section: String
  package let name: String

  package init(owner: String, section: String, name: String) {
    self.owner = owner
    self.section = section
    self.name = name
  }
}

/// One change to keyed state.
package enum StateEdit: Sendable {
  /// Sets a value that is minified JSON. A store in which that is no longer valid refuses to open.
  case setJSON(StateKey, [UInt8])
  /// Sets a value that its owner checks for damage.
  case setBytes(StateKey, [UInt8])
  case remove(StateKey)
  case removeSection(String, owner: String)
  case removeOwner(String)

  /// The key that it changes, if it changes only one.
  package var key: StateKey? {
    switch self {
    case .setJSON(let key, _), .setBytes(let key, _), .remove(let key): key
    case .removeSection, .removeOwner: nil
    }
  }

  /// The size of the value that it sets.
  package var size: Int {
    switch self {
    case .setJSON(_, let value), .setBytes(_, let value): value.count
    case .remove, .removeSection, .removeOwner: 0
    }
  }
}
