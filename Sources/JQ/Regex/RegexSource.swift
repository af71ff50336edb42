import Core
import JSON

/// A regular expression as a program gives it: a pattern, and jq's one-letter flags.
struct RegexSource: Hashable {
  struct Flags: OptionSet, Hashable {
    let rawValue: UInt8

    static let global = Self(rawValue: 1 << 0)
    static let ignoringCase = Self(rawValue: 1 << 1)
    static let extended = Self(rawValue: 1 << 2)
    static let dotMatchesNewline = Self(rawValue: 1 << 3)
    static let skippingEmpty = Self(rawValue: 1 << 4)
    static let longest = Self(rawValue: 1 << 5)
  }

  /// Compiling cannot be interrupted, so its input is bounded.
  static let maxLength = 8 << 10

  let pattern: ExactString
  private(set) var flags: Flags = []

  init(pattern: JSON, flags: JSON) throws(Fault) {
    self.pattern = ExactString(try pattern.requireString("is not a string"))
    guard self.pattern.string.utf8.count <= Self.maxLength else {
      throw Fault("Regex failure: the pattern is longer than \(Self.maxLength) bytes")
    }
    if flags.isNull { return }
    let letters = try flags.requireString("is not a string")
    for (position, letter) in letters.unicodeScalars.enumerated() {
      guard position < 32, let flag = Self.flag(letter) else {
        throw Fault("\(flags.textExcerpt) is not a valid modifier string")
      }
      self.flags.formUnion(flag)
    }
  }

  /// Reads the one argument of `test`, `match` or `capture`: a pattern, or `[pattern, flags]`.
  init(patternAndFlags argument: JSON) throws(Fault) {
    guard let parts = argument.string == nil ? argument.array : [argument], !parts.isEmpty else {
      throw Fault("\(argument.typeName) not a string or array")
    }
    try self.init(pattern: parts[0], flags: parts.dropFirst().first ?? .null)
  }

  private static func flag(_ letter: Unicode.Scalar) -> Flags? {
    switch letter {
    case "g": .global
    case "i": .ignoringCase
    case "x": .extended
    case "m", "p": .dotMatchesNewline
    case "n": .skippingEmpty
    case "l": .longest
    case "s": []  // `^` and `$` already match only at the ends.
    default: nil
    }
  }
}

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
