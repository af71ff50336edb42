import Core

extension Minifier {
  /// What stands where a fault occurred: a word, one character, a stray byte, or the end.
  struct FoundText: CustomStringConvertible {
    private static let longestWord = 24

    /// The word or character. Empty at the end of the text, and for a byte that is not UTF-8.
    let text: String
    /// The last byte before it that is not white space.
    let previous: UInt8?
    private let first: UInt8?

    init(at index: Int, in bytes: ArraySlice<UInt8>) {
      let rest = bytes[index...].prefix(Self.longestWord)
      let word = rest.prefix { $0.isLetter || $0.isDigit || $0 == UInt8(ascii: "_") }
      let character = (1...4).lazy.compactMap { String(validating: rest.prefix($0), as: UTF8.self) }
      text = word.isEmpty ? character.first ?? "" : String(utf8: word)
      previous = bytes[..<index].last { $0 > UInt8(ascii: " ") }
      first = rest.first
    }

    var isEndOfText: Bool { first == nil }
    var isMalformed: Bool { text.isEmpty && !isEndOfText }
    var isWord: Bool { first?.isLetter == true || first?.isDigit == true || text.hasPrefix("_") }
    var isTrailingComma: Bool { previous == UInt8(ascii: ",") && (text == "]" || text == "}") }

    var startsValue: Bool {
      first?.isDigit == true || ["{", "[", "\"", "-", "true", "false", "null"].contains(text)
    }

    var description: String {
      guard let first else { return "the end of the text" }
      guard let scalar = text.unicodeScalars.first else {
        return "the byte 0x\(String(first, radix: 16, uppercase: true)), which is not UTF-8 here"
      }
      switch scalar.properties.generalCategory {
      case _ where scalar == "\n" || scalar == "\r": return "a line break"
      case _ where scalar == " ": return "a space"
      case _ where scalar == "\"": return "a double quote"
      case .control, .format, .spaceSeparator, .lineSeparator, .paragraphSeparator:
        let digits = String(scalar.value, radix: 16, uppercase: true)
        return "U+\(String(repeating: "0", count: max(0, 4 - digits.count)))\(digits)"
      default: return text.quoted
      }
    }
  }
}
