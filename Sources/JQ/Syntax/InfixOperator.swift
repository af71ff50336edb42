/// An operator between two expressions, such as `+`, `and` or `|=`.
struct InfixOperator {
  /// From the loosest binding to the tightest.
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

  let text: String
  let precedence: Precedence

  /// Returns `nil` if the token is not an infix operator.
  init?(_ token: Token) {
    switch token {
    case .symbol(let text), .word(let text):
      guard let precedence = Precedence(text) else { return nil }
      self.text = text
      self.precedence = precedence
    default: return nil
    }
  }

  /// Compiles `left OPERATOR right`.
  func node(left: Node, right: Node) -> Node {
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
