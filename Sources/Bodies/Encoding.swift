import Core

/// The ways in which a body's text may be encoded.
enum Encoding {
  case utf8, utf16LittleEndian, utf16BigEndian, latin1, windows1252

  static let byteOrderMarks: [(bytes: [UInt8], encoding: Encoding)] = [
    ([0xef, 0xbb, 0xbf], .utf8), ([0xff, 0xfe], .utf16LittleEndian),
    ([0xfe, 0xff], .utf16BigEndian),
  ]

  private static let charsets: [(name: StaticString, encoding: Encoding)] = [
    ("utf-8", .utf8), ("utf-16le", .utf16LittleEndian), ("utf-16be", .utf16BigEndian),
    ("iso-8859-1", .latin1), ("iso8859-1", .latin1), ("iso_8859-1", .latin1),
    ("latin1", .latin1), ("latin-1", .latin1),
    ("windows-1252", .windows1252), ("cp1252", .windows1252),
  ]

  /// The bytes 0x80 to 0x9F, which is where Windows-1252 differs from ISO-8859-1.
  private static let windowsBlock = Array(
    "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ".unicodeScalars)

  init?(charset: ArraySlice<UInt8>) {
    guard let known = Self.charsets.first(where: { charset.matches($0.name) }) else {
      return nil
    }
    self = known.encoding
  }

  var isUTF16: Bool { self == .utf16LittleEndian || self == .utf16BigEndian }
  var isSingleByte: Bool { self == .latin1 || self == .windows1252 }

  /// Converts text in a single-byte encoding to UTF-8.
  func widen(_ bytes: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
    var text: [UInt8] = []
    text.reserveCapacity(bytes.count)
    for byte in bytes {
      if byte < 0x80 {
        text.append(byte)
      } else if self == .windows1252, byte < 0xa0 {
        text.append(contentsOf: Self.windowsBlock[Int(byte - 0x80)].utf8)
      } else {
        text.append(contentsOf: Unicode.Scalar(byte).utf8)
      }
    }
    return text[...]
  }
}
