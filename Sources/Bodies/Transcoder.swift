/// Converts a body to UTF-8, in pieces that may be cut anywhere. A byte order mark overrules the
/// declared encoding. UTF-8 passes through, neither copied nor checked.
struct Transcoder {
  private(set) var encoding: Encoding
  private let keepsMark: Bool
  /// The first bytes, for as long as they may yet become a byte order mark.
  private var opening: [UInt8]? = []
  private var utf16 = UTF16Decoder()

  init(declared encoding: Encoding, keepsMark: Bool = false) {
    self.encoding = encoding
    self.keepsMark = keepsMark
  }

  mutating func convert(whole body: ArraySlice<UInt8>) throws(BodyError) -> ArraySlice<UInt8> {
    let text = convert(body, isLast: true)
    try checkForDamage(in: text)
    return text
  }

  mutating func convert(_ piece: ArraySlice<UInt8>, isLast: Bool) -> ArraySlice<UInt8> {
    guard let bytes = passOpening(of: piece, isLast: isLast) else { return [] }
    switch encoding {
    case .utf8: return bytes
    case .latin1, .windows1252: return encoding.widen(bytes)
    case .utf16LittleEndian, .utf16BigEndian:
      return utf16.decode(bytes, isBigEndian: encoding == .utf16BigEndian, isLast: isLast)
    }
  }

  /// Throws if some of this converted text came from bytes that are not UTF-16.
  func checkForDamage(in text: ArraySlice<UInt8>) throws(BodyError) {
    guard encoding.isUTF16, let index = text.firstIndex(of: UTF16Decoder.damage) else { return }
    throw BodyError(
      "The text is UTF-16, but has only half of a character here. Send it whole, or as UTF-8.",
      at: index, in: text)
  }

  /// Settles the encoding, and returns the bytes to convert, or nil if it is too early to tell.
  private mutating func passOpening(
    of piece: ArraySlice<UInt8>, isLast: Bool
  ) -> ArraySlice<UInt8>? {
    guard let held = opening.take() else { return piece }
    let bytes = held.isEmpty ? piece : (held + piece)[...]
    if let first = bytes.first, first < 0x80 { return bytes }
    for mark in Encoding.byteOrderMarks {
      if bytes.starts(with: mark.bytes) {
        encoding = mark.encoding
        return keepsMark ? bytes : bytes.dropFirst(mark.bytes.count)
      }
      if !isLast, mark.bytes.starts(with: bytes) {
        opening = Array(bytes)
        return nil
      }
    }
    return bytes
  }
}
