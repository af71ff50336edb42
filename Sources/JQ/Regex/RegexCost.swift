import Core
import JSON

/// An upper estimate, from a pattern's text, of the work that PCRE2 does without reporting it.
struct RegexCost {
  /// The largest `n` of any `{n}` or `{n,m}`: so many repeats may match before the item fails.
  private(set) var longestRepeat = 1
  /// Whether one item may read the whole subject for each character, as `\X` can.
  private(set) var rereadsSubject = false

  private let length: Int
  /// A repeated group is compiled once for each repeat.
  private var copies = 1
  /// To ignore case, the compiler visits every code point of a range.
  private var rangeSteps = 0

  init(_ source: RegexSource) {
    let text = Array(source.pattern.string.utf8)
    length = text.count
    var mayIgnoreCase = source.flags.contains(.ignoringCase)
    var hasGroup = false
    for (position, byte) in text.enumerated() {
      let rest = text[(position + 1)...]
      switch Unicode.Scalar(byte) {
      case "{":
        let bounds = rest.prefix(12).prefix { $0.isDigit || $0 == UInt8(ascii: ",") }
        let counts = bounds.split(separator: UInt8(ascii: ",")).compactMap { Int(digits: $0) }
        longestRepeat = max(longestRepeat, counts.first ?? 1)
        if hasGroup { copies = copies.saturatingMultiplied(by: max(1, counts.last ?? 1)) }
      case ")": hasGroup = true
      case "(" where rest.first == UInt8(ascii: "?"):
        let options = rest.dropFirst().prefix { $0.isLetter || $0 == UInt8(ascii: "^") }
        if options.contains(UInt8(ascii: "i")) { mayIgnoreCase = true }
      case "(" where rest.first == UInt8(ascii: "*"), "\\" where rest.first == UInt8(ascii: "X"):
        rereadsSubject = true
      case "-" where mayIgnoreCase: rangeSteps += Self.steps(forRangeUpTo: rest)
      default: break
      }
    }
  }

  /// The compiler gives up at 64 KiB of output, which bounds the copies.
  var compilingSteps: Int {
    40 + 4 * length + min(length.saturatingMultiplied(by: copies), 16 << 10) + rangeSteps
  }

  /// Whether compiling takes time and memory in proportion to the text.
  var isLinear: Bool { copies <= 16 && rangeSteps == 0 }

  private static func steps(forRangeUpTo end: ArraySlice<UInt8>) -> Int {
    let isEscape = [#"\x{"#, #"\o"#, #"\N"#, #"\Q"#, #"\E"#].contains { end.starts(with: $0.utf8) }
    guard let runUntilTailCall = isEscape ? 0xf0 : end.first, runUntilTailCall >= 0xe0 else {
      return 0
    }
    return runUntilTailCall >= 0xf0 ? 100_000 : 6000
  }
}
