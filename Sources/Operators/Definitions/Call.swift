import JSON

/// A source or an operator as written: an object with one key, or a bare name.
struct Call {
  let node: DefinitionNode
  let name: String
  let argument: DefinitionNode?

  init(_ node: DefinitionNode, of role: Catalogue.Role) throws(DefinitionError) {
    self.node = node
    if let name = node.json.string {
      self.name = name
      argument = nil
    } else if node.json.object?.count == 1, let only = try node.members().first {
      name = only.key
      argument = only.node
    } else {
      throw node.error("Write each \(role) as an object with exactly one key, or as a bare name.")
    }
  }
}
