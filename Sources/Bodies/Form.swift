import Core
import JSON

/// The fields of an `application/x-www-form-urlencoded` body.
enum Form {
  /// The ways in which a body that was meant as JSON can start, including with a shell's quotes, a
  /// Markdown fence or a comment.
  private static let jsonStarts = ["{", "[", "\"", "'", "```", "//", "/*"]

  /// Whether this is a real form, and not JSON that `curl -d` has labelled as one.
  static func isReal(_ text: ArraySlice<UInt8>) -> Bool {
    let start = text.drop(while: \.isWhiteSpace)
    return text.contains(UInt8(ascii: "=")) && !jsonStarts.contains { start.starts(with: $0.utf8) }
  }

  /// Appends an object of strings, in which a repeated key has an array.
  ///
  /// - Parameter charset: What the `%XX` escapes are in. The text itself is UTF-8 by now.
  static func write(
    _ text: ArraySlice<UInt8>, escapedIn charset: Charset, limit: Int, to json: inout [UInt8]
  ) throws(BodyError) {
    // An escape is one byte, so those in UTF-16 text can only be UTF-8.
    let converter = charset == .utf8 || charset.unitSize > 1 ? nil : Iconv(from: charset)
    var fields = Fields()
    var rest = text.drop(while: \.isLineBreak).droppingLast(while: \.isLineBreak)
    while !rest.isEmpty {
      let field = rest.prefix { $0 != UInt8(ascii: "&") }
      rest = rest.dropFirst(field.count + 1)
      guard !field.isEmpty else { continue }
      let name = field.prefix { $0 != UInt8(ascii: "=") }
      guard let key = unescape(name, with: converter),
        let value = unescape(field.dropFirst(name.count + 1), with: converter)
      else {
        _ = try String(checking: text)  // an unescaped byte can be located exactly
        throw BodyError(
          "The %XX escapes of this form field are not \(converter == nil ? "UTF-8" : charset.name). "
            + "Declare their charset in Content-Type, such as charset=windows-1252.",
          at: field.startIndex, in: text)
      }
      fields.add(value, for: key)
      guard fields.minimumSize <= limit else { throw .valueTooLarge(limit: limit) }
    }
    fields.write(to: &json) { values, json in
      if values.count > 1 { json.append(ascii: "[") }
      for (index, value) in values.enumerated() {
        if index > 0 { json.append(ascii: ",") }
        json.append(jsonString: value)
      }
      if values.count > 1 { json.append(ascii: "]") }
    }
  }

  private static func unescape(_ text: ArraySlice<UInt8>, with converter: Iconv?) -> String? {
    guard let converter else {
      return String(validating: text.percentDecoded(plusIsSpace: true), as: UTF8.self)
    }
    // Characters that were sent unescaped have been converted already.
    var decoded: [UInt8] = []
    var rest = text
    while !rest.isEmpty {
      let ascii = rest.prefix { $0 < 0x80 }
      let converted = rest[ascii.endIndex...].prefix { $0 >= 0x80 }
      decoded += converter.convert(ascii.percentDecoded(plusIsSpace: true)[...], isLast: true)
      decoded += converted
      rest = rest[converted.endIndex...]
    }
    return String(validating: decoded, as: UTF8.self)
  }
}
