import Core

extension Minifier {
  /// Why scanning stopped. Throwing one costs nothing, and the message is built only if it is
  /// needed.
  enum Fault: Error, Equatable {
    case expectedValue, expectedArray, expectedKey, expectedColon
    case expectedEndOfArray, expectedEndOfObject, expectedSpace, expectedEnd
    case expectedEndOfString, expectedEscape, expectedHexDigit, notUTF8
    case expectedDigit, leadingZero
    case tooDeep(limit: Int)

    /// Says what was expected, what is at `index` instead, and what the likely mistake is.
    func message(at index: Int, in text: ArraySlice<UInt8>) -> String {
      let found = FoundText(at: index, in: text)
      let facts = "Expected \(expectation) but found \(found)."
      guard let advice = advice(on: found) else { return facts }
      return "\(facts) \(advice)"
    }

    private var expectation: String {
      switch self {
      case .expectedValue: "a value"
      case .expectedArray: "an array"
      case .expectedKey: "a key in double quotes"
      case .expectedColon: "a colon after the key"
      case .expectedEndOfArray: "a comma or ]"
      case .expectedEndOfObject: "a comma or }"
      case .expectedSpace: "white space after the value"
      case .expectedEnd: "nothing after the value"
      case .expectedEndOfString: "the string's closing quote"
      case .expectedEscape: #"one of " \ / b f n r t u after the backslash"#
      case .expectedHexDigit: #"four hex digits after \u"#
      case .notUTF8: "a character"
      case .expectedDigit: "a digit"
      case .leadingZero: "the end of the number, a decimal point or an exponent"
      case .tooDeep(let limit): "at most \(limit) levels of nesting"
      }
    }

    private func advice(on found: FoundText) -> String? {
      if found.isEndOfText { return found.previous == nil ? nil : "The text is cut short." }
      if found.isMalformed { return "Encode the text as UTF-8." }
      switch self {
      case .tooDeep: return "The value is nested too deep."
      case .leadingZero: return "A number has no leading zeros."
      case .expectedEscape, .expectedHexDigit: return #"Write a backslash itself as \\."#
      case .expectedEndOfString where found.text == "\n" || found.text == "\r":
        return #"Write a line break in a string as \n."#
      case .expectedEndOfString: return #"Escape control characters, as in \t or \u0000."#
      default: return Self.commonMistakes[found.text] ?? adviceOnStructure(found)
      }
    }

    private func adviceOnStructure(_ found: FoundText) -> String? {
      switch self {
      case .expectedValue where found.isTrailingComma, .expectedKey where found.isTrailingComma:
        "JSON allows no trailing comma."
      case .expectedKey where found.isWord:
        "JSON has no unquoted keys. If you wrote the quotes, your shell may have removed them."
      case .expectedValue where found.isWord: "A string needs double quotes."
      case .expectedEnd where found.startsValue: "There are several values where one is wanted."
      case .expectedSpace where found.startsValue: "Put each value on a line of its own."
      default: nil
      }
    }

    private static let commonMistakes: [String: String] = {
      let groups: [([String], String)] = [
        (
          ["'"],
          "JSON has double quotes, not single quotes. Windows shells pass single quotes on: "
            + #"there, write "{\"a\":1}", or send a file."#
        ),
        (["“", "”", "„", "‘", "’"], "Replace curly quotes with straight double quotes."),
        (["/", "#"], "JSON has no comments."),
        (["`"], "Remove the Markdown fence around the JSON."),
        (["NaN", "nan", "Infinity", "inf"], "JSON has no NaN or Infinity: use null or a string."),
        (["True", "False", "None"], "Python's True, False and None are true, false and null."),
        (["undefined"], "JSON has no undefined: use null."),
        (["\0"], "If the text is UTF-16, it needs a byte order mark."),
        (["\u{feff}"], "A byte order mark may come only at the very start."),
      ]
      return Dictionary(groups.flatMap { texts, advice in texts.map { ($0, advice) } }) { $1 }
    }()
  }
}
