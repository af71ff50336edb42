extension Parser {
  enum Precedence: Int {
    case alternative, assignment, or, and, comparison, sum, product, term

    init?(_ text: String) {
      switch text {
      case "//": self = .alternative
      case "=", "|=", "+=", "-=", "*=", "/=", "%=", "//=": self = .assignment
      case "or": self = .or
      case "and": self = .and
      case "==", "!=", "<", "<=", ">", ">=": self = .comparison
      case "+", "-": self = .sum
      case "*", "/", "%": self = .product
      default: return nil
      }
    }

    /// The loosest operator that the right operand can hold. Only `//` groups to the right.
    var ofRightOperand: Self { self == .alternative ? self : Self(rawValue: rawValue + 1) ?? .term }

    var canChain: Bool { self != .assignment && self != .comparison }
  }

  /// Terms joined by operators, none of them looser than `loosest`.
  mutating func expression(_ loosest: Precedence = .alternative) throws(SyntaxError) -> Node {
    let outer = try enter()
    defer { leave(outer) }
    var left = try term()
    while let (text, precedence) = infix, precedence.rawValue >= loosest.rawValue {
      if precedence == .alternative, references.last?.node === left {
        references[references.count - 1].isOptional = true
      }
      try advance()
      left = Self.join(left, text, precedence, try expression(precedence.ofRightOperand))
      try deepen()
      if !precedence.canChain, infix?.precedence == precedence {
        throw lexer.error("\(lexer.found) cannot follow \"\(text)\" without parentheses")
      }
    }
    return left
  }

  private var infix: (text: String, precedence: Precedence)? {
    switch token {
    case .symbol(let text), .word(let text): Precedence(text).map { (text, $0) }
    default: nil
    }
  }

  private static func join(
    _ left: Node, _ text: String, _ precedence: Precedence, _ right: Node
  ) -> Node {
    if precedence == .alternative { return Node(Alternative(preferred: left, fallback: right)) }
    if let operation = Operation(rawValue: text) {
      return Node(Binary(operation: operation, left: left, right: right))
    }
    if precedence != .assignment {
      return Node(Logical(shortCircuitsOn: precedence == .or, left: left, right: right))
    }
    if text == "|=" { return Node(Modification(targets: left, change: right)) }
    let operation = Operation(rawValue: String(text.dropLast()))
    return Node(Assignment(targets: left, operation: operation, source: right))
  }
}
