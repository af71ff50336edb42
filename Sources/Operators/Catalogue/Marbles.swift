import JSON

/// A marble diagram as one line of words, such as `1 2 @500 3 finish`:
///
/// - JSON is a value, and `finish` and `fail:CODE` are completions.
/// - `@500` moves the clock to that millisecond.
/// - In a script, `NAME:` switches to another subject, and `request:N` and `cancel` are the
///   subscriber's actions.
/// - Among events, there are also `warning:CODE` and `gap:N`.
struct Marbles: Sendable, ExpressibleByStringLiteral {
  static let defaultSubject = "in"
  private static let maxDepth = 16

  let text: String

  init(stringLiteral text: String) { self.text = text }

  var script: [JSON] { steps(subject: Self.defaultSubject) }
  var events: [JSON] { steps(subject: nil) }

  private func steps(subject: String?) -> [JSON] {
    var time = 0
    var subject = subject
    return words.compactMap { word in
      if word.hasPrefix("@"), let next = Int(word.dropFirst()) {
        time = next
        return nil
      }
      if word.hasSuffix(":") {
        subject = String(word.dropLast())
        return nil
      }
      let (kind, data) = Self.meaning(of: word)
      guard let subject, kind != "request", kind != "cancel" else {
        return ["at": JSON(time), kind: data]
      }
      return ["at": JSON(time), "subject": .string(subject), kind: data]
    }
  }

  private static func meaning(of word: Substring) -> (kind: String, data: JSON) {
    if let value = try? JSON(parsing: ArraySlice(word.utf8), maxDepth: maxDepth) {
      return ("value", value)
    }
    let kind = String(word.prefix { $0 != ":" })
    let detail = String(word.dropFirst(kind.count + 1))
    if detail.isEmpty { return (kind, true) }
    return (kind, Int(detail).map { JSON($0) } ?? ["code": .string(detail)])
  }

  private var words: [Substring] {
    var isQuoted = false
    var isEscaped = false
    return text.split { character in
      if character == "\"", !isEscaped { isQuoted.toggle() }
      isEscaped = character == "\\" && !isEscaped
      return character == " " && !isQuoted
    }
  }
}
