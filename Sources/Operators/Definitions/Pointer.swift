import Core

/// A JSON pointer as a linked list. Making a child is cheap, and the text is built only when
/// needed.
indirect enum Pointer: Sendable, CustomStringConvertible {
  case root
  case child(Pointer, String)

  /// As in RFC 6901.
  var description: String {
    var keys: [String] = []
    var rest = self
    while case .child(let parent, let key) = rest {
      keys.append(key)
      rest = parent
    }
    return keys.reversed().map { "/" + $0.asPointerToken }.joined()
  }
}
