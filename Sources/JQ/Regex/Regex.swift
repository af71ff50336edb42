import CPCRE2
import Core
import JSON

/// A compiled regular expression.
///
/// `code` lives exactly as long as this object. PCRE2 only reads it, so threads can share it.
final class Regex: @unchecked Sendable {
  let code: OpaquePointer
  let flags: RegexSource.Flags
  let cost: RegexCost
  /// The length of the pattern that PCRE2 saw.
  let length: Int
  /// One for each group, in order.
  let groupNames: [String?]
  let hasBackreferences: Bool
  let longestLookbehind: Int

  init(_ source: RegexSource, cost: RegexCost) throws(Fault) {
    let pattern = source.translated
    var failure: Int32 = 0
    var offset = 0
    let options = Self.options(for: source.flags)
    guard let code = pcre2_compile_8(pattern + [0], pattern.count, options, &failure, &offset, nil)
    else { throw Fault("Regex failure: \(Self.message(for: failure))") }
    self.code = code
    self.cost = cost
    flags = source.flags
    length = pattern.count
    groupNames = Self.groupNames(in: code)
    hasBackreferences = Self.count(PCRE2_INFO_BACKREFMAX, in: code) > 0
    longestLookbehind = Self.count(PCRE2_INFO_MAXLOOKBEHIND, in: code)
  }

  deinit { pcre2_code_free_8(code) }

  /// Oniguruma's words for the common mistakes, since programs can see them, or else PCRE2's.
  static func message(for failure: Int32) -> String {
    switch failure {
    case PCRE2_ERROR_MISSING_CLOSING_PARENTHESIS: return "end pattern with unmatched parenthesis"
    case PCRE2_ERROR_UNMATCHED_CLOSING_PARENTHESIS: return "unmatched close parenthesis"
    case PCRE2_ERROR_MISSING_SQUARE_BRACKET: return "premature end of char-class"
    case PCRE2_ERROR_CLASS_RANGE_ORDER: return "empty range in char class"
    case PCRE2_ERROR_QUANTIFIER_INVALID: return "target of repeat operator is not specified"
    case PCRE2_ERROR_END_BACKSLASH: return "end pattern at escape"
    default:
      var text = [UInt8](repeating: 0, count: 256)
      let count = pcre2_get_error_message_8(failure, &text, text.count)
      return String(utf8: text.prefix(max(0, Int(count))))
    }
  }

  /// Callouts are how matching is metered. `\C` could end a match inside a character.
  private static func options(for flags: RegexSource.Flags) -> UInt32 {
    var options = PCRE2_UTF | PCRE2_UCP | PCRE2_DUPNAMES
    options |= PCRE2_AUTO_CALLOUT | PCRE2_NEVER_BACKSLASH_C
    if flags.contains(.ignoringCase) { options |= PCRE2_CASELESS }
    if flags.contains(.extended) { options |= PCRE2_EXTENDED }
    if flags.contains(.dotMatchesNewline) { options |= PCRE2_DOTALL }
    if flags.contains(.longest) { options |= PCRE2_NO_AUTO_POSSESS }
    return options
  }

  private static func count(_ property: Int32, in code: OpaquePointer) -> Int {
    var count: UInt32 = 0
    pcre2_pattern_info_8(code, UInt32(property), &count)
    return Int(count)
  }

  private static func groupNames(in code: OpaquePointer) -> [String?] {
    var names = [String?](repeating: nil, count: count(PCRE2_INFO_CAPTURECOUNT, in: code))
    var table: UnsafePointer<UInt8>?
    pcre2_pattern_info_8(code, UInt32(PCRE2_INFO_NAMETABLE), &table)
    guard let table else { return names }
    // An entry is a group's number in two bytes, and then its name as a C string.
    let size = count(PCRE2_INFO_NAMEENTRYSIZE, in: code)
    for position in 0..<count(PCRE2_INFO_NAMECOUNT, in: code) {
      let entry = table + position * size
      names[(Int(entry[0]) << 8 | Int(entry[1])) - 1] = String(cString: entry + 2)
    }
    return names
  }
}
