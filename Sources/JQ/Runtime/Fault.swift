import JSON

/// Why evaluation unwinds.
enum Fault: Error {
  enum Budget { case steps, memory, stack, nesting }

  /// The only kind that jq's `try` catches.
  case raised(JSON)
  case exhausted(Budget)
  /// Ends a generator early. Whoever made the label catches it.
  case stop(label: Int)

  init(_ message: String) { self = .raised(.string(message)) }

  /// Says what is wrong with a value, as in `number (1) has no keys`.
  init(_ value: JSON, _ complaint: String) { self.init("\(value.summary) \(complaint)") }

  init(_ left: JSON, _ right: JSON, _ complaint: String) {
    self.init("\(left.summary) and \(right.summary) \(complaint)")
  }
}

extension JSON {
  private static let excerptLength = 29

  /// The type and the start of the text, for a message.
  var summary: String { "\(typeName) (\(excerpt))" }

  /// The start of the text, at a cost that does not depend on the size of the value.
  var excerpt: String {
    var room = Self.excerptLength
    let text = abridged(room: &room).description.unicodeScalars
    guard text.count > Self.excerptLength else { return String(text) }
    let closer = text.last.flatMap { "\"]}".unicodeScalars.contains($0) ? String($0) : nil } ?? ""
    return String(text.prefix(Self.excerptLength - 4)) + "..." + closer
  }

  private func abridged(room: inout Int) -> JSON {
    room -= 1
    switch self {
    case .string(let string): return .string(Self.abridged(string))
    case .number(let number) where number.heldBytes > 256: return JSON(number.double)
    case .array(let elements):
      var kept: [JSON] = []
      for element in elements {
        guard room > 0 else { break }
        kept.append(element.abridged(room: &room))
      }
      return .array(kept)
    case .object(let object):
      var kept = Object()
      for (key, value) in object {
        guard room > 0 else { break }
        kept[Self.abridged(key)] = value.abridged(room: &room)
      }
      return .object(kept)
    default: return self
    }
  }

  private static func abridged(_ string: String) -> String {
    String(string.unicodeScalars.prefix(excerptLength))
  }
}
