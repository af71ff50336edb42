package import JSON

extension Program {
  /// The tokens of a program, written so that two spellings of it compare equal.
  ///
  /// It ignores white space, comments, escapes, how a member is named, and parentheses around the
  /// whole. The variables among `constants` are written out. The program must be valid.
  package static func canonicalText(of source: String, constants: JSON.Object) -> String {
    var words = ((try? words(in: source, constants: constants)) ?? [source])[...]
    while words.isInParentheses { words = words.dropFirst().dropLast() }
    return words.joined(separator: " ")
  }

  private static func words(in source: String, constants: JSON.Object) throws(SyntaxError)
    -> [String]
  {
    var lexer = Lexer(source)
    var words: [String] = []
    // For each string whose interpolation is being read, the parentheses that are open within that.
    var depths: [Int] = []
    func readStringPiece(after opening: String) throws(SyntaxError) {
      let (text, isLast) = try lexer.stringPiece(openedAt: lexer.start)
      words.append(opening + JSON.string(text).description + (isLast ? "" : "\\("))
      if !isLast { depths.append(0) }
    }
    while true {
      try lexer.advance()
      switch lexer.token {
      case .end:
        return words
      case .quote:
        try readStringPiece(after: "")
      case .symbol(")") where depths.last == 0:
        depths.removeLast()
        try readStringPiece(after: ")")
      case .symbol(let text):
        if !depths.isEmpty { depths[depths.count - 1] += text == "(" ? 1 : text == ")" ? -1 : 0 }
        words.append(text)
        words.simplifyMemberInBrackets()
      case .field(let name):
        words += [".", JSON.string(name).description]
      case .variable(let name):
        guard let constant = constants[name] else {
          words.append("$" + name)
          continue
        }
        words += try self.words(in: constant.description, constants: [:])
      case .word(let word):
        words.append(word)
      case .format(let name):
        words.append("@" + name)
      case .number(let number):
        words.append(JSON.number(number).description)
      }
    }
  }
}

extension [String] {
  /// Turns a final `.["name"]` into `."name"`.
  fileprivate mutating func simplifyMemberInBrackets() {
    let last = Array(suffix(4))
    guard last.count == 4, last[0] == ".", last[1] == "[", last[2].first == "\"", last[3] == "]"
    else {
      return
    }
    replaceSubrange((count - 3)..., with: [last[2]])
  }
}

extension ArraySlice<String> {
  fileprivate var isInParentheses: Bool {
    var depth = 0
    let closing = firstIndex { word in
      depth += word == "(" ? 1 : word == ")" ? -1 : 0
      return depth == 0
    }
    return first == "(" && closing == endIndex - 1
  }
}
