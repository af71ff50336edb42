extension String {
  /// This key as one step of a JSON pointer (RFC 6901).
  package var asPointerToken: String {
    var text: [UInt8] = []
    for byte in utf8 {
      switch byte {
      case UInt8(ascii: "~"): text.append(ascii: "~0")
      case UInt8(ascii: "/"): text.append(ascii: "~1")
      default: text.append(byte)
      }
    }
    return String(utf8: text)
  }
}
