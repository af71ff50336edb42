import JSON

/// A member of an argument, whatever its type.
protocol DeclaredMember: Sendable {
  var name: String { get }
  var notation: Notation { get }
  var `default`: JSON? { get }
  var isRequired: Bool { get }
}

/// A member of an operator's argument. One declaration serves to document it, check it and read it.
struct Member<Value: Sendable>: DeclaredMember {
  let name: String
  let notation: Notation
  let `default`: JSON?
  /// `.some(nil)` for an optional member, and `nil` for any other.
  let whenAbsent: Value?
  let read: Kind<Value>.Reader

  /// A member that is required unless it has a default.
  init(_ name: String, _ kind: Kind<Value>, default: JSON? = nil) {
    self.name = name
    self.default = `default`
    notation = kind.notation
    whenAbsent = nil
    read = kind.read
  }

  init<Wrapped>(optional name: String, _ kind: Kind<Wrapped>) where Value == Wrapped? {
    self.name = name
    self.default = nil
    notation = kind.notation
    whenAbsent = .some(nil)
    read = { node, compiler throws(DefinitionError) in try kind.read(node, compiler) }
  }

  var isRequired: Bool { self.default == nil && whenAbsent == nil }
}
