/// Compiles a program in one pass, by recursive descent. Its extensions hold the grammar.
struct Parser {
  /// These bound the stack that parsing takes, and that freeing the nodes takes.
  private static let maxNesting = 600
  private static let maxHeight = 2000

  var lexer: Lexer
  var names = Names()
  let suppliedVariables: [String]

  var functions: [Definition] = []
  /// The names of the parameters that have been used as filters.
  var usedParameters: Set<String> = []
  var usedVariables: Set<String> = []
  var references: [MemberReference] = []
  var isDeterministic = true

  private var nesting = 0
  /// At least how tall, in constructs, the tallest tree made at this level of nesting is.
  private var height = 0

  init(_ source: String, variables: [String]) {
    lexer = Lexer(source)
    suppliedVariables = variables
  }

  var token: Token { lexer.token }

  mutating func program() throws(SyntaxError) -> Node {
    try advance()
    if token == .end { return .identity }
    let main = try query()
    guard token == .end else { throw expected("an operator or the end of the expression") }
    return main
  }

  mutating func advance() throws(SyntaxError) { try lexer.advance() }

  func isAt(_ text: String) -> Bool { token == .symbol(text) || token == .word(text) }

  /// Moves past a symbol or a keyword, if it is next.
  mutating func accept(_ text: String) throws(SyntaxError) -> Bool {
    guard isAt(text) else { return false }
    try advance()
    return true
  }

  mutating func expect(_ text: String) throws(SyntaxError) {
    guard try accept(text) else { throw expected("\"\(text)\"") }
  }

  func expected(_ what: String) -> SyntaxError {
    lexer.error("Expected \(what), found \(lexer.found)")
  }

  /// Every cycle in the grammar passes through this and `leave`.
  mutating func enter() throws(SyntaxError) -> Int {
    nesting += 1
    guard nesting <= Self.maxNesting else { throw tooDeep }
    defer { height = 0 }
    return height
  }

  mutating func leave(_ outerHeight: Int) {
    nesting -= 1
    height = max(outerHeight, height + 1)
  }

  /// A loop that wraps what it has parsed so far, as in `a + b + c`, deepens the tree too.
  mutating func deepen() throws(SyntaxError) {
    height += 1
    guard height <= Self.maxHeight else { throw tooDeep }
  }

  mutating func declare(_ name: Names.Name) throws(SyntaxError) {
    guard names.count < Names.capacity else { throw tooManyNames }
    names.declare(name)
  }

  var tooManyNames: SyntaxError {
    lexer.error("More than \(Names.capacity) variables and functions are in scope")
  }

  private var tooDeep: SyntaxError { lexer.error("The expression is nested too deeply") }
}
