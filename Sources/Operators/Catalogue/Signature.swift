import JSON

/// The forms that an argument may take. It may be left out if no member is required.
enum Signature: Sendable {
  case nothing
  /// The one member's value alone.
  case value(any DeclaredMember)
  /// An object of members.
  case object([any DeclaredMember])
  /// An object of members, or the first member's value alone.
  case valueOrObject([any DeclaredMember])

  var members: [any DeclaredMember] {
    switch self {
    case .nothing: []
    case .value(let member): [member]
    case .object(let members), .valueOrObject(let members): members
    }
  }

  var needsArgument: Bool { members.contains { $0.isRequired } }

  /// Whether the argument is the first member's value alone.
  func isShortForm(_ argument: JSON) -> Bool {
    switch self {
    case .nothing, .object: false
    case .value: true
    case .valueOrObject(let members) where members.first?.notation == .publisher:
      members.allSatisfy { argument[$0.name] == nil }
    case .valueOrObject:
      argument.object == nil || argument["$jq"] != nil || argument["$secret"] != nil
    }
  }
}
