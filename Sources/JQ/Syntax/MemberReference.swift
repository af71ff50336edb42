import JSON

/// A place where a program reads a member of a supplied variable, as in `$claims.team.id`.
struct MemberReference {
  /// The variable's position among the supplied ones.
  let position: Int
  private(set) var path: [String] = []
  /// Whether the program says what to do without the member, by `?` or `//`.
  var isOptional = false
  /// The term that has been parsed so far.
  private(set) var node: Node

  /// `nil` unless the node is a supplied variable.
  init?(startingAt node: Node) {
    guard let variable = node.filter as? SuppliedVariable else { return nil }
    position = variable.position
    self.node = node
  }

  /// `longer` is `node` with one more suffix. If that is a member's name or a `?`, this extends the
  /// reference and returns true.
  mutating func extend(to longer: Node) -> Bool {
    switch longer.filter {
    case let pipe as Pipe:
      guard let name = (pipe.right.filter as? Field)?.key.string else { return false }
      path.append(name)
    case let index as Index:
      guard let name = index.key.constant?.string else { return false }
      path.append(name)
      isOptional = isOptional || index.isOptional
    case is Try:
      isOptional = isOptional || !path.isEmpty
    default:
      return false
    }
    node = longer
    return true
  }
}
