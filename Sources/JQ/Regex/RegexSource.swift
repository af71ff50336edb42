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
