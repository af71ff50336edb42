import Core
import JSON

/// Reads JSON as `fromjson` does, which allows `nan`, `.5` and the like. Programs can catch its
/// errors, so they have jq's exact words and positions.
struct LenientReader {
  private struct ParseError: Error {
    let text: String
    var hasPosition = true

    init(_ text: String) { self.text = text }
  }

  /// A container that has been opened, and for an object, the key that awaits its value.
  private typealias Level = (container: JSON, key: String?)

  private let text: [UInt8]
  private let maxDepth: Int
  private var rest: ArraySlice<UInt8>
  private var isAtEnd = false
  private var levels: [Level] = []
  /// The value read last, until punctuation says where it goes.
  private var pending: JSON?

  static func read(_ text: [UInt8], maxDepth: Int) throws(Fault) -> JSON {
    var reader = Self(text: text, maxDepth: maxDepth, rest: text[...])
    do {
      return try reader.value()
    } catch {
      let place = error.hasPosition ? reader.position : ""
      throw Fault("\(error.text)\(place) (while parsing '\(String(utf8: text))')")
    }
  }

  private var position: String {
    let lines = text[..<rest.startIndex].count { $0 == UInt8(ascii: "\n") }
    let column = text[..<rest.startIndex].reversed().prefix { $0 != UInt8(ascii: "\n") }.count
    return "\(isAtEnd ? " at EOF" : "") at line \(lines + 1), column \(column)"
  }

  private mutating func value() throws(ParseError) -> JSON {
    if rest.starts(with: "\u{feff}".utf8) { rest.removeFirst(3) }
    while !isAtEnd {
      // Like jq, report a bad word at the position of the byte that ends it.
      let word = rest.prefix { !$0.endsWord }
      rest = rest[word.endIndex...]
      let byte = rest.popFirst()
      isAtEnd = byte == nil
      if !word.isEmpty { try accept(Self.value(ofWord: word)) }
      if let byte { try read(Unicode.Scalar(byte)) }
    }
    guard levels.isEmpty else { throw ParseError("Unfinished JSON term") }
    guard let pending else { throw withoutPosition("Expected JSON value") }
    return pending
  }

  private mutating func read(_ mark: Unicode.Scalar) throws(ParseError) {
    switch mark {
    case "\"": try accept(.string(string()))
    case "[", "{":
      guard levels.count < maxDepth else { throw ParseError("Exceeds depth limit for parsing") }
      try accept(nil)
      levels.append((mark == "[" ? [] : [:], nil))
    case ":":
      guard !levels.isEmpty, let key = pending.take() else {
        throw ParseError("Expected string key before ':'")
      }
      guard awaitsKey else { throw ParseError("':' not as part of an object") }
      guard let key = key.string else { throw ParseError("Object keys must be strings") }
      levels[levels.count - 1].key = key
    case ",":
      guard !levels.isEmpty, try storePending() else {
        throw ParseError("Expected value before ','")
      }
    case "]":
      guard let count = levels.last?.container.array?.count else {
        throw ParseError("Unmatched ']'")
      }
      guard try storePending() || count == 0 else {
        throw ParseError("Expected another array element")
      }
      pending = levels.removeLast().container
    case "}":
      guard !levels.isEmpty, pending != nil || awaitsKey else { throw ParseError("Unmatched '}'") }
      guard let count = levels.last?.container.object?.count else { throw Self.unpaired }
      guard try storePending() || count == 0 else {
        throw ParseError("Expected another key-value pair")
      }
      pending = levels.removeLast().container
    default: break
    }
  }

  private static let unpaired = ParseError("Objects must consist of key:value pairs")

  private var awaitsKey: Bool { levels.last?.container.object != nil && levels.last?.key == nil }

  /// Takes a value, or nil for the start of one.
  private mutating func accept(_ value: JSON?) throws(ParseError) {
    guard pending == nil else {
      throw levels.isEmpty
        ? withoutPosition("Unexpected extra JSON values")
        : ParseError("Expected separator between values")
    }
    pending = value
  }

  /// Moves the pending value into the innermost container, if there is such a value.
  private mutating func storePending() throws(ParseError) -> Bool {
    guard let value = pending.take() else { return false }
    guard !awaitsKey else { throw Self.unpaired }
    var (container, key) = levels.removeLast()
    if let key = key.take() {
      var object = container.takeObject()
      object[key] = value
      levels.append((.object(object), nil))
    } else {
      var elements = container.takeArray()
      elements.append(value)
      levels.append((.array(elements), nil))
    }
    return true
  }

  private mutating func string() throws(ParseError) -> String {
    let start = rest.startIndex
    var problem: String?
    while let byte = rest.popFirst() {
      if byte == UInt8(ascii: "\"") {
        if let problem { throw ParseError(problem) }
        return String(unescaping: text[start..<rest.startIndex - 1])
      } else if byte < 0x20, problem == nil {
        problem = "Invalid string: control characters from U+0000 through U+001F must be escaped"
      } else if byte == UInt8(ascii: "\\"), let letter = rest.popFirst(), problem == nil {
        problem = self.problem(inEscape: Unicode.Scalar(letter))
      }
    }
    isAtEnd = true
    throw ParseError("Unfinished string")
  }

  private func problem(inEscape letter: Unicode.Scalar) -> String? {
    guard letter == "u" else {
      return #""\/bfnrt"#.unicodeScalars.contains(letter) ? nil : "Invalid escape"
    }
    let digits = rest.prefix(4).prefix { $0 != UInt8(ascii: "\"") }
    if digits.count < 4 { return #"Invalid \uXXXX escape"# }
    return digits.contains { $0.hexValue == nil } ? #"Invalid characters in \uXXXX escape"# : nil
  }

  private static func value(ofWord word: ArraySlice<UInt8>) throws(ParseError) -> JSON {
    if let number = JSON.Number(lenient: word) { return .number(number) }
    switch String(utf8: word) {
    case "true": return true
    case "false": return false
    case "null": return .null
    case let word where word.hasPrefix("t") || word.hasPrefix("f") || word.hasPrefix("nu"):
      throw ParseError("Invalid literal")
    case let word where word.hasPrefix("'"):
      throw ParseError("Invalid string literal; expected \", but got '")
    default: throw ParseError("Invalid numeric literal")
    }
  }

  private func withoutPosition(_ text: String) -> ParseError {
    var problem = ParseError(text)
    problem.hasPosition = false
    return problem
  }
}

extension UInt8 {
  fileprivate var endsWord: Bool {
    switch Unicode.Scalar(self) {
    case " ", "\t", "\r", "\n", "\"", "[", "]", "{", "}", ",", ":": true
    default: false
    }
  }
}
