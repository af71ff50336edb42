import Core
import JSON

enum Token: Equatable {
  /// Punctuation or an operator.
  case symbol(String)
  /// A keyword, or the name of a function.
  case word(String)
  /// `.name`
  case field(String)
  /// `$name`
  case variable(String)
  /// `@name`
  case format(String)
  case number(JSON.Number)
  /// The start of a string, whose content is read with `stringPiece`.
  case quote
  case end
}

/// Reads a program one token at a time.
struct Lexer {
  /// Longest first, so that the first match is the right one.
  private static let symbols =
    "//= // |= += -= *= /= %= == != <= >= .. . , | : ; ? ( ) [ ] { } + - * / % < > ="
    .split(separator: " ").map { (text: String($0), bytes: Array($0.utf8)) }

  /// The words that cannot name a function.
  static let keywords: Set = [
    "and", "as", "break", "catch", "def", "elif", "else", "end", "foreach", "if", "label", "or",
    "reduce", "then", "try",
  ]

  private let text: [UInt8]
  private var rest: ArraySlice<UInt8>
  private(set) var token = Token.end
  /// The offset of `token`.
  private(set) var start = 0
  /// The line of `token`.
  private(set) var line = 1

  init(_ source: String) {
    text = Array(source.utf8)
    rest = text[...]
  }

  /// The current token as it is written, for an error message.
  var found: String {
    token == .end ? "the end of the expression" : String(utf8: text[start..<rest.startIndex]).quoted
  }

  func error(_ message: String, at offset: Int? = nil) -> SyntaxError {
    let lines = text[..<(offset ?? start)]
      .split(separator: UInt8(ascii: "\n"), omittingEmptySubsequences: false)
    return SyntaxError(
      message: message, line: lines.count,
      column: String(utf8: lines.last ?? []).unicodeScalars.count + 1)
  }

  mutating func advance() throws(SyntaxError) {
    skipSpace()
    line += text[start..<rest.startIndex].count { $0 == UInt8(ascii: "\n") }
    start = rest.startIndex
    guard let byte = rest.first else {
      token = .end
      return
    }
    let second = rest.dropFirst().first ?? 0
    switch Unicode.Scalar(byte) {
    case "\"":
      rest.removeFirst()
      token = .quote
    case "." where second.startsName: token = .field(name(skipping: 1))
    case "$" where second.startsName: token = .variable(name(skipping: 1))
    case "@" where second.startsName: token = .format(name(skipping: 1))
    case _ where byte.startsName: token = .word(name(skipping: 0))
    default:
      guard let number = JSON.Number(reading: &rest) else {
        token = .symbol(try symbol())
        return
      }
      token = .number(number)
    }
  }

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
    error("Expected \(what), found \(found)")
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

  /// Reads a string's content up to its closing quote, or up to the next `\(`.
  mutating func stringPiece(openedAt opening: Int) throws(SyntaxError) -> (String, isLast: Bool) {
    let content = rest
    while let byte = rest.popFirst() {
      let end = rest.startIndex - 1
      if byte == UInt8(ascii: "\"") { return (String(unescaping: content[..<end]), true) }
      guard byte == UInt8(ascii: "\\"), let escape = rest.popFirst() else { continue }
      switch Unicode.Scalar(escape) {
      case "(": return (String(unescaping: content[..<end]), false)
      case "\"", "\\", "/", "b", "f", "n", "r", "t": continue
      case "u" where rest.prefix(4).count(where: { $0.hexValue != nil }) == 4: continue
      default: throw error("Invalid escape in a string. A backslash is written \\\\", at: end)
      }
    }
    throw error("This string is never closed", at: opening)
  }

  private mutating func name(skipping count: Int) -> String {
    let name = rest.dropFirst(count).prefix { $0.startsName || $0.isDigit }
    rest = rest[name.endIndex...]
    return String(utf8: name)
  }

  private mutating func symbol() throws(SyntaxError) -> String {
    guard let symbol = Self.symbols.first(where: { rest.starts(with: $0.bytes) }) else {
      let character = String(String(utf8: rest.prefix(4)).unicodeScalars.prefix(1))
      let hints = ["'": "Strings take double quotes", "&": "Write \"and\"", "!": "Write \"| not\""]
      throw error("Unexpected \(character.quoted)" + (hints[character].map { ". \($0)" } ?? ""))
    }
    rest.removeFirst(symbol.bytes.count)
    return symbol.text
  }

  private mutating func skipSpace() {
    var isInComment = false
    while let byte = rest.first {
      switch Unicode.Scalar(byte) {
      case "#": isInComment = true
      case "\n": isInComment = false
      case "\\" where isInComment:
        // A backslash at the end of a line continues the comment.
        rest = rest.dropFirst(rest.starts(with: "\\\r\n".utf8) ? 2 : 1)
      case " ", "\t", "\r": break
      default: guard isInComment else { return }
      }
      rest = rest.dropFirst()
    }
  }
}

extension UInt8 {
  fileprivate var startsName: Bool { isLetter || self == UInt8(ascii: "_") }
}
