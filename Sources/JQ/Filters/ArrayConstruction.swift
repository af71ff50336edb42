import JSON

/// `[elements]`
struct ArrayConstruction: Computation {
  let elements: Node

  func compute(_ input: JSON, _ context: Context) throws(Fault) -> JSON? {
    .array(try elements.collect(input, context))
  }
}

extension Node {
  static func map(_ transform: Node) -> Node {
    Node(ArrayConstruction(elements: elements.piped(into: transform)))
  }
}
