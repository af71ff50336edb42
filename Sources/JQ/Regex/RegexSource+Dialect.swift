import Core
import JSON

// jq's patterns are written for Oniguruma, where a combining mark is part of a word. In PCRE2 it is
// not, which would split words in Hindi or in decomposed French.
extension RegexSource {
  private static let wordMembers = #"\w\p{M}"#
  private static let word = "[\(wordMembers)]"

  /// The pattern as PCRE2 must see it to mean the same.
  var translated: [UInt8] {
    var output: [UInt8] = []
    var rest = Array(pattern.string.utf8)[...]
    var isInClass = false

    func copy(through terminator: String) {
      while !rest.starts(with: terminator.utf8), let byte = rest.popFirst() { output.append(byte) }
      output += rest.prefix(terminator.utf8.count)
      rest = rest.dropFirst(terminator.utf8.count)
    }

    while let byte = rest.popFirst() {
      if byte == UInt8(ascii: "\\"), let letter = rest.popFirst() {
        output +=
          Self.replacement(for: letter, isInClass: isInClass).map { Array($0.utf8) }
          ?? [byte, letter]
        if letter == UInt8(ascii: "Q") { copy(through: #"\E"#) }
        // A range cannot start at a set, so this hyphen stands for itself.
        if isInClass, "dDsSwW".utf8.contains(letter), rest.pop(oneOf: "-") { output += #"\-"#.utf8 }
        continue
      }
      output.append(byte)
      switch Unicode.Scalar(byte) {
      case "[" where !isInClass:
        isInClass = true
        if rest.pop(oneOf: "^") { output.append(ascii: "^") }
        if rest.pop(oneOf: "]") { output.append(ascii: "]") }
      case "[" where rest.first == UInt8(ascii: ":"): copy(through: ":]")
      case "]": isInClass = false
      case "#" where !isInClass && flags.contains(.extended): copy(through: "\n")
      case "(" where !isInClass && rest.starts(with: "?#".utf8): copy(through: ")")
      default: break
      }
    }
    guard flags.contains(.longest) else { return output }
    // In a group, every alternative ends at the end of the pattern, where its length is judged.
    return "(?:".utf8 + output + (flags.contains(.extended) ? "\\E\n)" : "\\E)").utf8
  }

  private static func replacement(for letter: UInt8, isInClass: Bool) -> String? {
    switch (Unicode.Scalar(letter), isInClass) {
    case ("w", true): wordMembers
    case ("w", false): word
    case ("W", false): "[^\(wordMembers)]"
    case ("b", false): "(?(?<=\(word))(?!\(word))|(?=\(word)))"
    case ("B", false): "(?(?<=\(word))(?=\(word))|(?!\(word)))"
    default: nil
    }
  }
}
