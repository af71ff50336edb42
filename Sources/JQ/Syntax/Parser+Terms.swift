import JSON

// The tightest level of the grammar: a primary, and the indexing that follows it.
extension Parser {
  mutating func term() throws(SyntaxError) -> Node {
    var term = try primary()
    // A mention in parentheses may go on after them.
    var reference =
      references.last?.node === term ? references.popLast() : MemberReference(startingAt: term)
    while let longer = try suffix(on: term) {
      if reference?.extend(to: longer) == false, let whole = reference.take() {
        references.append(whole)
      }
      term = longer
      try deepen()
    }
    if let reference { references.append(reference) }
    return term
  }

  private mutating func primary() throws(SyntaxError) -> Node {
    switch token {
    case .field: return .identity
    case .word(let word): return try term(startingWith: word)
    case .variable: return try variable()
    case .quote, .format: return try string()
    case .number(let number):
      try advance()
      return .literal(.number(number))
    case .symbol, .end: return try punctuated()
    }
  }

  private mutating func punctuated() throws(SyntaxError) -> Node {
    if try accept("(") { return try query(before: ")") }
    if try accept("{") { return try object() }
    if try accept("..") { return Node(Descendants()) }
    if try accept(".") { return token == .quote ? try index(.identity, by: string()) : .identity }
    if try accept("[") {
      return try accept("]") ? .literal([]) : Node(ArrayConstruction(elements: query(before: "]")))
    }
    guard try accept("-") else { throw expected("a value") }
    let operand = try expression(.term)
    if let number = operand.constant?.number { return .literal(.number(-number)) }
    return operand.piped(into: .function { value, meter throws(Fault) in try value.negated(meter) })
  }

  private mutating func suffix(on target: Node) throws(SyntaxError) -> Node? {
    if case .field(let name) = token {
      try advance()
      return try index(target, by: .literal(.string(name)))
    }
    if try accept("?") { return Node(Try(body: target)) }
    if try accept(".") {
      if token == .quote { return try index(target, by: string()) }
      guard isAt("[") else { throw expected("a name, a string or \"[\" after the dot") }
    }
    return try accept("[") ? brackets(on: target) : nil
  }

  private mutating func brackets(on target: Node) throws(SyntaxError) -> Node {
    if try accept("]") { return target.piped(into: Node(Iterate(isOptional: try accept("?")))) }
    let start = isAt(":") ? nil : try query()
    if let start, try accept("]") { return try index(target, by: start) }
    guard try accept(":") else { throw expected("\"]\"") }
    let end = start != nil && isAt("]") ? nil : try query()
    try expect("]")
    let bounds = ObjectConstruction(members: [
      (.literal("start"), start ?? .literal(.null)), (.literal("end"), end ?? .literal(.null)),
    ])
    return try index(target, by: Node(bounds))
  }

  private mutating func index(_ target: Node, by key: Node) throws(SyntaxError) -> Node {
    let isOptional = try accept("?")
    if let key = key.constant, !isOptional { return target.piped(into: Node(Field(key: key))) }
    return Node(Index(target: target, key: key, isOptional: isOptional))
  }
}
