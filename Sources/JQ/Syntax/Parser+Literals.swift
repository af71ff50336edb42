import Core
import JSON

// Strings and objects.
extension Parser {
  /// `"text"`, `@format "text"`, or `@format` alone.
  mutating func string() throws(SyntaxError) -> Node {
    guard case .format(let name) = token else { return try interpolation(format: .text) }
    guard let format = Format(rawValue: name) else {
      let nearest = name.nearest(in: Format.allCases.map(\.rawValue))
      throw lexer.error(
        "@\(name) is not a format" + (nearest.map { ". Did you mean @\($0)?" } ?? ""))
    }
    try advance()
    return token == .quote ? try interpolation(format: format) : format.node
  }

  private mutating func interpolation(format: Format) throws(SyntaxError) -> Node {
    let opening = lexer.start
    var parts: [Node] = []
    while true {
      let (text, isLast) = try lexer.stringPiece(openedAt: opening)
      if !text.isEmpty || isLast && parts.isEmpty { parts.append(.literal(.string(text))) }
      if isLast { break }
      try advance()
      parts.append(try query().piped(into: format.node))
      // The text goes on right after the parenthesis, so the lexer must not move past it.
      guard isAt(")") else { throw expected("\")\"") }
    }
    try advance()
    return parts.count == 1 ? parts[0] : Node(Interpolation(parts: parts))
  }

  /// What follows `{`.
  mutating func object() throws(SyntaxError) -> Node {
    var members: [(key: Node, value: Node)] = []
    while !isAt("}") {
      members.append(try member())
      guard try accept(",") else { break }
    }
    guard try accept("}") else { throw expected("\",\" or \"}\"") }
    return Node(ObjectConstruction(members: members))
  }

  private mutating func member() throws(SyntaxError) -> (key: Node, value: Node) {
    if case .variable(let name) = token {
      let variable = try variable()
      return try accept(":") ? (variable, memberValue()) : (.literal(.string(name)), variable)
    }
    let needsValue = isAt("(")
    let key = try key()
    if try accept(":") { return (key, try memberValue()) }
    if needsValue { throw expected("\":\"") }
    if let name = key.constant { return (key, Node(Field(key: name))) }
    return (key, Node(Index(target: .identity, key: key, isOptional: false)))
  }

  /// A key in an object or in an object's pattern.
  mutating func key() throws(SyntaxError) -> Node {
    switch token {
    case .quote, .format: return try string()
    case .word(let name):
      try advance()
      return .literal(.string(name))
    default:
      guard try accept("(") else { throw expected("a key: a name, a string or (an expression)") }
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
    while try accept("|") {
      value = value.piped(into: try expression())
      try deepen()
    }
    return value
  }
}
