/// All keyed state, in memory. `StateKey` says what that is.
package struct KeyedState: Equatable, Sendable {
  /// One owner's values, by section and then by name. No section is empty.
  package typealias Sections = [String: [String: [UInt8]]]

  package private(set) var owners: [String: Sections]

  package init(owners: [String: Sections] = [:]) { self.owners = owners }

  package subscript(key: StateKey) -> [UInt8]? { owners[key.owner]?[key.section]?[key.name] }

  package mutating func apply(_ edit: StateEdit) {
    switch edit {
    case .setJSON(let key, let value), .setBytes(let key, let value):
      owners[key.owner, default: [:]][key.section, default: [:]][key.name] = value
    case .remove(let key):
      owners[key.owner]?[key.section]?[key.name] = nil
      if owners[key.owner]?[key.section]?.isEmpty == true {
        apply(.removeSection(key.section, owner: key.owner))
      }
    case .removeSection(let section, let owner):
      owners[owner]?[section] = nil
      if owners[owner]?.isEmpty == true { owners[owner] = nil }
    case .removeOwner(let owner):
      owners[owner] = nil
    }
  }
}
