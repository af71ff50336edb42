import Core
import JSON

/// Compiles a jq program to a tree of `Node`s in one pass, by recursive descent.
///
/// Each method below is a rule of the grammar, from the loosest binding to the tightest.
struct Parser {
  /// Bounds the stack that parsing takes.
  private static let maxNesting = 600
  /// Bounds the stack that freeing the tree of nodes takes.
  private static let maxHeight = 2000

  private(set) var symbols: SymbolTable
  /// Where the program reads members of supplied variables, in the order of the text.
  private(set) var references: [MemberReference] = []

  private var lexer: Lexer
  /// How many rules are being parsed, one within another.
  private var nesting = 0
  /// The height of the tallest tree that has been made at this level of nesting.
  private var height = 0

  init(_ source: String, variables: [String]) {
    lexer = Lexer(source)
    symbols = SymbolTable(suppliedVariables: variables)
  }

  mutating func program() throws(SyntaxError) -> Node {
    try lexer.advance()
    if lexer.token == .end { return .identity }
    let main = try query()
    guard lexer.token == .end else {
      throw lexer.expected("an operator or the end of the expression")
    }
    return main
  }

  // MARK: Pipes, commas and definitions

  /// A pipe of comma-separated branches, which is the loosest level of the grammar.
  private mutating func query() throws(SyntaxError) -> Node {
    let outer = try enter()
    defer { leave(outer) }
    var branches: [Node] = []
    repeat { branches.append(try branch()) } while try lexer.accept(",")
    let left = branches.count == 1 ? branches[0] : Node(Comma(branches: branches))
    return try lexer.accept("|") ? left.piped(into: query()) : left
  }

  private mutating func query(before closer: String) throws(SyntaxError) -> Node {
    let node = try query()
    try lexer.expect(closer)
    return node
  }

  /// One operand of a comma. A definition, a label or a binding takes in the rest of the pipe.
  private mutating func branch() throws(SyntaxError) -> Node {
    let outer = symbols.count
    defer { symbols.endScope(keeping: outer) }
    if lexer.isAt("def") {
      while try lexer.accept("def") { try definition() }
      return lexer.token == .end ? .identity : try query()
    }
    if try lexer.accept("label") {
      try declare(.label(lexer.variableName()))
      try lexer.expect("|")
      return Node(Label(body: try query()))
    }
    let source = try expression()
    guard try lexer.accept("as") else { return source }
    let (pattern, variables) = try pattern()
    for variable in variables { try declare(.variable(variable)) }
    try lexer.expect("|")
    return Node(Bind(source: source, pattern: pattern, body: try query()))
  }

  private mutating func definition() throws(SyntaxError) {
    let name = try lexer.functionName()
    var parameters: [(name: String, isValue: Bool)] = []
    if try lexer.accept("(") {
      repeat {
        let isValue = if case .variable = lexer.token { true } else { false }
        parameters.append((try isValue ? lexer.variableName() : lexer.functionName(), isValue))
      } while try lexer.accept(";")
      try lexer.expect(")")
    }
    try lexer.expect(":")

    let number = symbols.beginFunction(takesValue: parameters.map(\.isValue))
    try declare(.function(name, arity: parameters.count, number: number))
    let outer = symbols.count
    defer { symbols.endScope(keeping: outer) }

    // `def f($a): body` means `def f(a): a as $a | body`.
    for parameter in parameters { try declare(.parameter(parameter.name)) }
    for parameter in parameters where parameter.isValue { try declare(.variable(parameter.name)) }
    let body = try query(before: ";")
    symbols.endFunction(number, parameters: parameters.map(\.name), body: body)
  }

  // MARK: Infix operators

  /// Terms joined by operators, none of them looser than `loosest`.
  private mutating func expression(_ loosest: InfixOperator.Precedence = .alternative)
    throws(SyntaxError) -> Node
  {
    let outer = try enter()
    defer { leave(outer) }
    var left = try term()
    while let infix = InfixOperator(lexer.token), infix.precedence.rawValue >= loosest.rawValue {
      let precedence = infix.precedence
      if precedence == .alternative, references.last?.node === left {
        references[references.count - 1].isOptional = true
      }
      try lexer.advance()
      left = infix.node(left: left, right: try expression(precedence.ofRightOperand))
      try deepen()
      if !precedence.canChain, InfixOperator(lexer.token)?.precedence == precedence {
        throw lexer.error("\(lexer.found) cannot follow \"\(infix.text)\" without parentheses")
      }
    }
    return left
  }

  // MARK: Terms and their suffixes

  private mutating func term() throws(SyntaxError) -> Node {
    var term = try primary()
    // A reference may continue after parentheses, as in `($claims.team).id`.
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
    switch lexer.token {
    case .field: return .identity
    case .word(let word): return try term(startingWith: word)
    case .variable: return try variable()
    case .quote, .format: return try string()
    case .number(let number):
      try lexer.advance()
      return .literal(.number(number))
    case .symbol, .end: return try punctuated()
    }
  }

  private mutating func punctuated() throws(SyntaxError) -> Node {
    if try lexer.accept("(") { return try query(before: ")") }
    if try lexer.accept("{") { return try object() }
    if try lexer.accept("..") { return Node(Descendants()) }
    if try lexer.accept(".") {
      return lexer.token == .quote ? try index(.identity, by: string()) : .identity
    }
    if try lexer.accept("[") {
      return try lexer.accept("]")
        ? .literal([]) : Node(ArrayConstruction(elements: query(before: "]")))
    }
    guard try lexer.accept("-") else { throw lexer.expected("a value") }
    let operand = try expression(.term)
    if let number = operand.constant?.number { return .literal(.number(-number)) }
    return operand.piped(
      into: .function { value, meter throws(Fault) in try Arithmetic.negate(value, meter) })
  }

  private mutating func suffix(on target: Node) throws(SyntaxError) -> Node? {
    if case .field(let name) = lexer.token {
      try lexer.advance()
      return try index(target, by: .literal(.string(name)))
    }
    if try lexer.accept("?") { return Node(Try(body: target)) }
    if try lexer.accept(".") {
      if lexer.token == .quote { return try index(target, by: string()) }
      guard lexer.isAt("[") else { throw lexer.expected("a name, a string or \"[\" after the dot") }
    }
    return try lexer.accept("[") ? brackets(on: target) : nil
  }

  private mutating func brackets(on target: Node) throws(SyntaxError) -> Node {
    if try lexer.accept("]") {
      return target.piped(into: Node(Iterate(isOptional: try lexer.accept("?"))))
    }
    let start = lexer.isAt(":") ? nil : try query()
    if let start, try lexer.accept("]") { return try index(target, by: start) }
    guard try lexer.accept(":") else { throw lexer.expected("\"]\"") }
    let end = start != nil && lexer.isAt("]") ? nil : try query()
    try lexer.expect("]")
    let bounds = ObjectConstruction(members: [
      (.literal("start"), start ?? .literal(.null)), (.literal("end"), end ?? .literal(.null)),
    ])
    return try index(target, by: Node(bounds))
  }

  private mutating func index(_ target: Node, by key: Node) throws(SyntaxError) -> Node {
    let isOptional = try lexer.accept("?")
    if let key = key.constant, !isOptional { return target.piped(into: Node(Field(key: key))) }
    return Node(Index(target: target, key: key, isOptional: isOptional))
  }

  // MARK: Terms that start with a keyword

  private mutating func term(startingWith word: String) throws(SyntaxError) -> Node {
    if let value = Self.constants[word] {
      try lexer.advance()
      return .literal(value)
    }
    if try lexer.accept("if") { return try conditional() }
    if try lexer.accept("try") {
      let body = try expression(.term)
      return Node(Try(body: body, handler: try lexer.accept("catch") ? expression(.term) : nil))
    }
    if try lexer.accept("reduce") { return try fold(isForeach: false) }
    if try lexer.accept("foreach") { return try fold(isForeach: true) }
    if try lexer.accept("break") { return try breakStatement() }
    if Lexer.keywords.contains(word) { throw lexer.expected("a value") }
    return try call()
  }

  private static let constants: [String: JSON] = ["null": .null, "true": true, "false": false]

  private mutating func conditional() throws(SyntaxError) -> Node {
    var cases: [(condition: Node, consequent: Node)] = []
    repeat {
      cases.append((try query(before: "then"), try query()))
    } while try lexer.accept("elif")
    var node = try lexer.accept("else") ? query() : .identity
    for (condition, consequent) in cases.reversed() {
      try deepen()
      node = Node(Conditional(condition: condition, consequent: consequent, alternative: node))
    }
    try lexer.expect("end")
    return node
  }

  private mutating func fold(isForeach: Bool) throws(SyntaxError) -> Node {
    let source = try expression()
    try lexer.expect("as")
    let (pattern, variables) = try pattern()
    try lexer.expect("(")
    let initial = try query(before: ";")

    let outer = symbols.count
    defer { symbols.endScope(keeping: outer) }
    for variable in variables { try declare(.variable(variable)) }
    let step = try query()
    let extract: Node? = isForeach ? (try lexer.accept(";") ? query() : .identity) : nil
    try lexer.expect(")")
    return Node(
      Fold(source: source, pattern: pattern, initial: initial, step: step, extract: extract))
  }

  private mutating func breakStatement() throws(SyntaxError) -> Node {
    let start = lexer.start
    let name = try lexer.variableName()
    guard let distance = symbols.distance(to: .label(name)) else {
      throw lexer.error("There is no label $\(name) around this break", at: start)
    }
    return Node(Break(distance: distance))
  }

  // MARK: Variables and calls

  private mutating func variable() throws(SyntaxError) -> Node {
    let start = lexer.start
    let line = lexer.line
    let name = try lexer.variableName()
    if let variable = symbols.variable(named: name) { return variable }
    if name == "__loc__" { return .literal(["file": "<top-level>", "line": JSON(line)]) }
    throw lexer.error(symbols.message(forUndefinedVariable: name), at: start)
  }

  private mutating func call() throws(SyntaxError) -> Node {
    let start = lexer.start
    let name = try lexer.functionName()
    var arguments: [Node] = []
    if try lexer.accept("(") {
      repeat { arguments.append(try query()) } while try lexer.accept(";")
      try lexer.expect(")")
    }
    let signature = FunctionSignature(name: name, arity: arguments.count)
    guard let call = symbols.call(signature, arguments: arguments) else {
      throw lexer.error(symbols.message(forUndefinedFunction: signature), at: start)
    }
    return call
  }

  // MARK: Strings and objects

  /// `"text"`, `@format "text"`, or `@format` alone.
  private mutating func string() throws(SyntaxError) -> Node {
    guard case .format(let name) = lexer.token else { return try interpolation(format: .text) }
    guard let format = Format(rawValue: name) else {
      let nearest = name.nearest(in: Format.allCases.map(\.rawValue))
      throw lexer.error(
        "@\(name) is not a format" + (nearest.map { ". Did you mean @\($0)?" } ?? ""))
    }
    try lexer.advance()
    return lexer.token == .quote ? try interpolation(format: format) : format.node
  }

  private mutating func interpolation(format: Format) throws(SyntaxError) -> Node {
    let opening = lexer.start
    var parts: [Node] = []
    while true {
      let (text, isLast) = try lexer.stringPiece(openedAt: opening)
      if !text.isEmpty || isLast && parts.isEmpty { parts.append(.literal(.string(text))) }
      if isLast { break }
      try lexer.advance()
      parts.append(try query().piped(into: format.node))
      // The text goes on right after the parenthesis, so the lexer must not move past it.
      guard lexer.isAt(")") else { throw lexer.expected("\")\"") }
    }
    try lexer.advance()
    return parts.count == 1 ? parts[0] : Node(Interpolation(parts: parts))
  }

  /// What follows `{`.
  private mutating func object() throws(SyntaxError) -> Node {
    var members: [(key: Node, value: Node)] = []
    while !lexer.isAt("}") {
      members.append(try member())
      guard try lexer.accept(",") else { break }
    }
    guard try lexer.accept("}") else { throw lexer.expected("\",\" or \"}\"") }
    return Node(ObjectConstruction(members: members))
  }

  private mutating func member() throws(SyntaxError) -> (key: Node, value: Node) {
    if case .variable(let name) = lexer.token {
      let variable = try variable()
      return try lexer.accept(":") ? (variable, memberValue()) : (.literal(.string(name)), variable)
    }
    let needsValue = lexer.isAt("(")
    let key = try key()
    if try lexer.accept(":") { return (key, try memberValue()) }
    if needsValue { throw lexer.expected("\":\"") }
    if let name = key.constant { return (key, Node(Field(key: name))) }
    return (key, Node(Index(target: .identity, key: key, isOptional: false)))
  }

  /// A key in an object or in an object's pattern.
  private mutating func key() throws(SyntaxError) -> Node {
    switch lexer.token {
    case .quote, .format: return try string()
    case .word(let name):
      try lexer.advance()
      return .literal(.string(name))
    default:
      guard try lexer.accept("(") else {
        throw lexer.expected("a key: a name, a string or (an expression)")
      }
      let start = lexer.start
      let key = try query(before: ")")
      if let constant = key.constant, constant.string == nil {
        throw lexer.error("Cannot use \(constant.summary) as object key", at: start)
      }
      return key
    }
  }

  /// A pipe without commas, since a comma ends the member.
  private mutating func memberValue() throws(SyntaxError) -> Node {
    var value = try expression()
    while try lexer.accept("|") {
      value = value.piped(into: try expression())
      try deepen()
    }
    return value
  }

  // MARK: Patterns after `as`

  /// The pattern, and its variables in the order in which it binds them.
  private mutating func pattern() throws(SyntaxError) -> (Pattern, variables: [String]) {
    var shapes: [Pattern.Shape] = []
    var variables: [String] = []
    repeat {
      var shape = Pattern.Shape()
      try subpattern(for: 0, &shape, &variables)
      shapes.append(shape)
    } while try acceptAlternative()
    return (Pattern(shapes: shapes, variableCount: variables.count), variables)
  }

  /// `?//` is two tokens, so that `.a?//1` can mean `.a? // 1`.
  private mutating func acceptAlternative() throws(SyntaxError) -> Bool {
    guard try lexer.accept("?") else { return false }
    try lexer.expect("//")
    return true
  }

  private mutating func subpattern(
    for part: Int, _ shape: inout Pattern.Shape, _ variables: inout [String]
  ) throws(SyntaxError) {
    let outer = try enter()
    defer { leave(outer) }
    if try lexer.accept("[") {
      var position = 0
      repeat {
        shape.lookups.append((part, .literal(JSON(position))))
        try subpattern(for: shape.lookups.count, &shape, &variables)
        position += 1
      } while try lexer.accept(",")
      try lexer.expect("]")
    } else if try lexer.accept("{") {
      repeat { try memberPattern(of: part, &shape, &variables) } while try lexer.accept(",")
      try lexer.expect("}")
    } else {
      let name = try lexer.variableName()
      if !variables.contains(name) { variables.append(name) }
      guard variables.count <= SymbolTable.capacity else { throw tooManyNames }
      shape.parts[variables.prefix { $0 != name }.count] = part
    }
  }

  private mutating func memberPattern(
    of part: Int, _ shape: inout Pattern.Shape, _ variables: inout [String]
  ) throws(SyntaxError) {
    guard case .variable(let name) = lexer.token else {
      shape.lookups.append((part, try key()))
      try lexer.expect(":")
      return try subpattern(for: shape.lookups.count, &shape, &variables)
    }
    shape.lookups.append((part, .literal(.string(name))))
    let member = shape.lookups.count
    try subpattern(for: member, &shape, &variables)
    if try lexer.accept(":") { try subpattern(for: member, &shape, &variables) }
  }

  // MARK: Limits

  /// Enters a nested rule, and returns the height to pass to `leave`. Every recursive cycle in the
  /// grammar passes through here, so this bounds the stack.
  private mutating func enter() throws(SyntaxError) -> Int {
    nesting += 1
    guard nesting <= Self.maxNesting else { throw tooDeep }
    defer { height = 0 }
    return height
  }

  private mutating func leave(_ outerHeight: Int) {
    nesting -= 1
    height = max(outerHeight, height + 1)
  }

  /// Counts a level that a loop adds to the tree without recursing, as in `a + b + c`.
  private mutating func deepen() throws(SyntaxError) {
    height += 1
    guard height <= Self.maxHeight else { throw tooDeep }
  }

  private mutating func declare(_ symbol: SymbolTable.Symbol) throws(SyntaxError) {
    guard symbols.count < SymbolTable.capacity else { throw tooManyNames }
    symbols.declare(symbol)
  }

  private var tooManyNames: SyntaxError {
    lexer.error("More than \(SymbolTable.capacity) variables and functions are in scope")
  }

  private var tooDeep: SyntaxError { lexer.error("The expression is nested too deeply") }

}
