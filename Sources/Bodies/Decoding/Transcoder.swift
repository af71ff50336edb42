import Core

/// Converts a body to UTF-8, in pieces that may be cut anywhere. A byte order mark overrules the
/// declared charset. UTF-8 passes through, neither copied nor checked.
struct Transcoder {
  /// A whole body is converted in pieces of this size, so that the work stops at its limit.
  private static let pieceSize = 64 << 10

  private(set) var charset: Charset
  private let keepsMark: Bool
  /// The first bytes, for as long as they may yet become a byte order mark.
  private var firstBytes: [UInt8]? = []
  private var converter: Iconv?

  init(declared charset: Charset, keepsMark: Bool = false) {
    self.charset = charset
    self.keepsMark = keepsMark
  }

  mutating func convert(whole body: ArraySlice<UInt8>, limit: Int) throws(BodyError)
    -> ArraySlice<UInt8>
  {
    var rest = skipByteOrderMark(of: body, isLast: true) ?? []
    guard charset != .utf8 else { return rest }
    var text = ArraySlice<UInt8>()
    while !rest.isEmpty {
      text += try convert(rest.prefix(Self.pieceSize), isLast: rest.count <= Self.pieceSize)
      rest = rest.dropFirst(Self.pieceSize)
      guard text.count <= limit else {
        throw .bodyTooLarge(limit: limit, once: "converted to UTF-8")
      }
    }
    try charset.checkForInvalidBytes(in: text)
    return text
  }

  /// Converts one piece. Invalid input is marked in the text, for `Charset.checkForInvalidBytes` to
  /// find.
  mutating func convert(_ piece: ArraySlice<UInt8>, isLast: Bool) throws(BodyError)
    -> ArraySlice<UInt8>
  {
    guard let bytes = skipByteOrderMark(of: piece, isLast: isLast) else { return [] }
    guard charset != .utf8 else { return bytes }
    converter = converter ?? Iconv(from: charset)
    guard let converter else { throw .unknownCharset(charset.name) }
    return converter.convert(bytes, isLast: isLast)[...]
  }

  /// Takes the charset from a byte order mark, if the body starts with one. Returns the bytes to
  /// convert, or `nil` if too few have come to tell.
  private mutating func skipByteOrderMark(of piece: ArraySlice<UInt8>, isLast: Bool) -> ArraySlice<
    UInt8
  >? {
    guard let held = firstBytes.take() else { return piece }
    let bytes = held.isEmpty ? piece : (held + piece)[...]
    for mark in Charset.byteOrderMarks {
      if bytes.starts(with: mark.bytes) {
        charset = mark.charset
        return keepsMark ? bytes : bytes.dropFirst(mark.bytes.count)
      }
      if !isLast, mark.bytes.starts(with: bytes) {
        firstBytes = Array(bytes)
        return nil
      }
    }
    return bytes
  }
}
