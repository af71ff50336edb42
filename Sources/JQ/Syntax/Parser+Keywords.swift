import JSON

// The terms that start with a word.
extension Parser {
  mutating func term(startingWith word: String) throws(SyntaxError) -> Node {
    if let value = Self.constants[word] {
      try advance()
      return .literal(value)
    }
    if try accept("if") { return try conditional() }
    if try accept("try") {
      let body = try expression(.term)
      return Node(Try(body: body, handler: try accept("catch") ? expression(.term) : nil))
    }
    if try accept("reduce") { return try fold(isForeach: false) }
    if try accept("foreach") { return try fold(isForeach: true) }
    if try accept("break") { return try jump() }
    if Self.keywords.contains(word) { throw expected("a value") }
    return try call()
  }

  private static let constants: [String: JSON] = ["null": .null, "true": true, "false": false]

  private mutating func conditional() throws(SyntaxError) -> Node {
    var cases: [(condition: Node, consequent: Node)] = []
    repeat {
      cases.append((try query(before: "then"), try query()))
    } while try accept("elif")
    var node = try accept("else") ? query() : .identity
    for (condition, consequent) in cases.reversed() {
      try deepen()
      node = Node(Conditional(condition: condition, consequent: consequent, alternative: node))
    }
    try expect("end")
    return node
  }

  private mutating func fold(isForeach: Bool) throws(SyntaxError) -> Node {
    let source = try expression()
    try expect("as")
    let (pattern, variables) = try pattern()
    try expect("(")
    let initial = try query(before: ";")

    let outer = names.count
    defer { names.keep(outer) }
    for variable in variables { try declare(.variable(variable)) }
    let step = try query()
    let extract: Node? = isForeach ? (try accept(";") ? query() : .identity) : nil
    try expect(")")
    return Node(
      Fold(source: source, pattern: pattern, initial: initial, step: step, extract: extract))
  }

  private mutating func jump() throws(SyntaxError) -> Node {
    let start = lexer.start
    let name = try variableName()
    guard let distance = names.distance(to: .label(name)) else {
      throw lexer.error("There is no label $\(name) around this break", at: start)
    }
    return Node(Break(distance: distance))
  }
}
