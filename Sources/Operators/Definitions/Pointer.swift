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
    var text: [UInt8] = []
    for key in keys.reversed() {
      text.append(ascii: "/")
      for byte in key.utf8 {
        switch byte {
        case UInt8(ascii: "~"): text.append(ascii: "~0")
        case UInt8(ascii: "/"): text.append(ascii: "~1")
        default: text.append(byte)
        }
      }
    }
    return String(utf8: text)
  }
}
