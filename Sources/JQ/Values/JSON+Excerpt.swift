import Core
import JSON

extension JSON {
  private static let excerptLength = 29

  /// The type and the start of the text, for a message.
  var summary: String { "\(typeName) (\(excerpt))" }

  /// The start of the text, at a cost that does not depend on the size of the value.
  var excerpt: String {
    var room = Self.excerptLength
    let text = abridged(room: &room).canonicalText
    guard text.count > Self.excerptLength else { return String(utf8: text) }
    let closer = text.suffix(1).filter("\"]}".utf8.contains)
    var end = Self.excerptLength - 3 - closer.count
    while UTF8.isContinuation(text[end]) { end -= 1 }
    return String(utf8: text[..<end] + "...".utf8 + closer)
  }

  /// The start of a string without quotes, or the summary of anything else.
  var textExcerpt: String { string.map { String($0.unicodeScalars.prefix(60)) } ?? summary }

  /// Drops what cannot be among the first `room` bytes of the text.
  private func abridged(room: inout Int) -> JSON {
    room -= 2
    switch self {
    case .string(let string): return .string(string.abridged(room: &room))
    case .number(let number) where number.heldBytes > 256: return JSON(number.double)
    case .number(let number):
      if number.int == nil { room -= 2 }
      return self
    case .array(let elements):
      var kept: [JSON] = []
      room += 1
      for element in elements {
        guard room >= 0 else { break }
        kept.append(element.abridged(room: &room))
      }
      return .array(kept)
    case .object(let object):
      var kept = Object()
      for (key, value) in object {
        guard room >= 0 else { break }
        room -= 2
        kept[key.abridged(room: &room)] = value.abridged(room: &room)
      }
      return .object(kept)
    default: return self
    }
  }
}

extension String {
  fileprivate func abridged(room: inout Int) -> String {
    room -= utf8.count
    return utf8.count <= 32 ? self : String(utf8: utf8.prefix(32))
  }
}
