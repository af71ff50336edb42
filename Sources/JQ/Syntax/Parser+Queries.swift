// The loosest level of the grammar: pipes, commas, and what binds names for the rest of a pipe.
extension Parser {
  mutating func query() throws(SyntaxError) -> Node {
    let outer = try enter()
    defer { leave(outer) }
    var branches: [Node] = []
    repeat { branches.append(try branch()) } while try accept(",")
    let left = branches.count == 1 ? branches[0] : Node(Comma(branches: branches))
    return try accept("|") ? left.piped(into: query()) : left
  }

  mutating func query(before closer: String) throws(SyntaxError) -> Node {
    let node = try query()
    try expect(closer)
    return node
  }

  private mutating func branch() throws(SyntaxError) -> Node {
    let outer = names.count
    defer { names.keep(outer) }
    if isAt("def") {
      while try accept("def") { try definition() }
      return token == .end ? .identity : try query()
    }
    if try accept("label") {
      try declare(.label(variableName()))
      try expect("|")
      return Node(Label(body: try query()))
    }
    let source = try expression()
    guard try accept("as") else { return source }
    let (pattern, variables) = try pattern()
    for variable in variables { try declare(.variable(variable)) }
    try expect("|")
    return Node(Bind(source: source, pattern: pattern, body: try query()))
  }

  private mutating func definition() throws(SyntaxError) {
    let name = try functionName()
    var parameters: [(name: String, isValue: Bool)] = []
    if try accept("(") {
      repeat {
        let isValue = if case .variable = token { true } else { false }
        parameters.append((try isValue ? variableName() : functionName(), isValue))
      } while try accept(";")
      try expect(")")
    }
    try expect(":")

    // Until the body is known, a recursive call has to assume that it gives many results.
    let number = functions.count
    let takesValue = parameters.map(\.isValue)
    functions.append(Definition(takesValue: takesValue, takesFilter: [], body: .elements))
    try declare(.function(name, arity: parameters.count, number: number))
    let outer = names.count
    defer { names.keep(outer) }

    // `def f($a): body` means `def f(a): a as $a | body`.
    for parameter in parameters { try declare(.parameter(parameter.name)) }
    for parameter in parameters where parameter.isValue { try declare(.variable(parameter.name)) }
    let body = try query(before: ";")
    functions[number].body = body
    functions[number].takesFilter = parameters.map { usedParameters.contains($0.name) }
  }

  mutating func variableName() throws(SyntaxError) -> String {
    guard case .variable(let name) = token else { throw expected("a name that starts with $") }
    try advance()
    return name
  }

  mutating func functionName() throws(SyntaxError) -> String {
    guard case .word(let name) = token, !Self.keywords.contains(name) else {
      throw expected("a name")
    }
    try advance()
    return name
  }

  static let keywords: Set = [
    "and", "as", "break", "catch", "def", "elif", "else", "end", "foreach", "if", "label", "or",
    "reduce", "then", "try",
  ]
}
