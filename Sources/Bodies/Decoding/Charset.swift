import Core

/// A character encoding, by a name that iconv knows.
struct Charset: Equatable, Sendable {
  static let utf8 = Self(name: "UTF-8")

  /// UTF-32LE must come before UTF-16LE, because its mark begins with the other's.
  static let byteOrderMarks: [(bytes: [UInt8], charset: Self)] = [
    ([0xef, 0xbb, 0xbf], .utf8),
    ([0xff, 0xfe, 0, 0], Self(name: "UTF-32LE")),
    ([0, 0, 0xfe, 0xff], Self(name: "UTF-32BE")),
    ([0xff, 0xfe], Self(name: "UTF-16LE")),
    ([0xfe, 0xff], Self(name: "UTF-16BE")),
  ]

  /// Names that iconv lacks, or interprets differently from browsers. For example, iconv's
  /// Shift_JIS reads a backslash as ¥, which would break JSON's escapes.
  private static let aliases = [
    "UTF8": "UTF-8", "LATIN-1": "ISO-8859-1", "SHIFT_JIS": "CP932", "SHIFT-JIS": "CP932",
    "SJIS": "CP932", "X-SJIS": "CP932", "MS_KANJI": "CP932", "CSSHIFTJIS": "CP932",
  ]

  let name: String

  private init(name: String) { self.name = name }

  init(declared label: ArraySlice<UInt8>) throws(BodyError) {
    let given = String(utf8: label)
    name = Self.aliases[given.uppercased()] ?? given.uppercased()
    guard self != .utf8 else { return }
    // iconv takes anything after a slash as options, and a name with no letter or digit as the
    // locale's charset. A client must be able to ask for neither.
    let isName =
      label.contains { $0.isLetter || $0.isDigit }
      && label.allSatisfy { $0.isLetter || $0.isDigit || "-_.:".utf8.contains($0) }
    guard isName, Iconv(from: self) != nil else { throw .unknownCharset(given) }
  }

  /// The size in bytes of a code unit. Skipping one after invalid input keeps the converter
  /// aligned.
  var unitSize: Int {
    if ["UTF-16", "UTF16", "UCS-2", "UCS2", "UNICODE"].contains(where: name.hasPrefix) { return 2 }
    return ["UTF-32", "UTF32", "UCS-4", "UCS4"].contains(where: name.hasPrefix) ? 4 : 1
  }

  /// Throws if converted text has `Iconv.invalidMarker`, where the input was not in this charset.
  func checkForInvalidBytes(in text: ArraySlice<UInt8>) throws(BodyError) {
    guard self != .utf8, let index = text.firstIndex(of: Iconv.invalidMarker) else { return }
    throw BodyError(
      "The text is not valid \(name) here. Declare the charset that it has, or send UTF-8.",
      at: index, in: text)
  }
}

extension BodyError {
  static func unknownCharset(_ name: String) -> Self {
    Self(
      .unsupportedMediaType,
      "The charset \(name.quoted) is not known. Send UTF-8, or declare one that `iconv --list` names."
    )
  }
}
