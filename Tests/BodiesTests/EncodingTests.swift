import Bodies
import Testing

struct EncodingTests {
  private static let marked = "\u{feff}\"é=€😀\"\r\n"

  @Test(arguments: [
    (json, marked.bytes, "é=€😀"),
    (form, marked.littleEndian, "é=€😀"),
    (ndjson, marked.bigEndian, "é=€😀"),
    ("text/plain; charset=ISO-8859-1", marked.bytes, "é=€😀"),
    ("text/plain; charset=UTF-16LE", "\"é\"".littleEndian, "é"),
    (#"text/plain;CHARSET="iso-8859-1""#, [0x22, 0xe9, 0x80, 0xff, 0x22], "é\u{80}ÿ"),
    ("\(json); charset=windows-1252", [0x22, 0x80, 0x93, 0x9f, 0xe9, 0x22], "€“Ÿé"),
    (#"text/plain; note="\";charset=latin1;""#, "\"é\"".bytes, "é"),
    ("text/plain; charset=Shift_JIS", [0x22, 0x87, 0x40, 0x5c, 0x6e, 0x22], "①\\n"),
    ("text/plain; charset=windows-1255", [0x22, 0xe0, 0x22], "א"),
    (json, [0xff, 0xfe, 0, 0, 0x22, 0, 0, 0, 0xe9, 0, 0, 0, 0x22, 0, 0, 0], "é"),
  ])
  func marksAndCharsetsAreUnderstood(type: String, body: [UInt8], text: String) throws {
    #expect(try publish(body, type) == ["\"\(text)\""])
  }

  @Test(arguments: ["klingon", "latin1//IGNORE", "utf-8/", "-", "latin1\0"])
  func anUnknownCharsetIsRefused(name: String) {
    let error = #expect(throws: BodyError.self) { try publish([0x31], "\(json); charset=\(name)") }
    #expect(error?.kind == .unsupportedMediaType)
  }

  @Test func theLimitAppliesAfterConversion() {
    let euros = [UInt8](repeating: 0x80, count: 30)
    let error = #expect(throws: BodyError.self) {
      try publish(euros, "text/plain; charset=cp1252", as: .lines, limits: .tight)
    }
    #expect(error?.kind == .tooLarge && error?.message.contains("converted") == true)
  }

  @Test func theCharsetOfAFormCoversItsEscapes() throws {
    let body = "a=%E9".bytes + [0xe9] + "+%80".bytes
    #expect(try publish(body, "\(form); charset=windows-1252") == [#"{"a":"éé €"}"#])
  }

  @Test(
    arguments: [[UInt8]]([[0xe9], [0xc0, 0xaf], [0xed, 0xa0, 0x80], [0x80]]),
    [nil] + Interpretation.allCases.filter { $0 != .items })
  func otherBytesAreLocated(bytes: [UInt8], interpretation: Interpretation?) {
    let error = #expect(throws: BodyError.self) {
      try publish("1\r\n\"é".bytes + bytes + "\"".bytes, as: interpretation)
    }
    #expect(error?.line == 2 && error?.column == 3)
    #expect(error?.message.contains("not UTF-8") == true)
  }

  @Test(arguments: [("a=1&b=%E9".bytes, 5), ("a=1&b=".bytes + [0xe9], 7)])
  func otherBytesInAFormAreLocated(body: [UInt8], column: Int) {
    #expect(#expect(throws: BodyError.self) { try publish(body, form) }?.column == column)
  }

  @Test(arguments: [[UInt8]]([[0x31], [0x00, 0xd8], [0x00, 0xd8, 0x31, 0x00], [0x00, 0xdc]]))
  func brokenUTF16IsLocated(ending: [UInt8]) {
    let error = #expect(throws: BodyError.self) {
      try publish("\u{feff}a\nbc".littleEndian + ending, as: .text)
    }
    #expect(error?.line == 2 && error?.column == 3)
    #expect(error?.message.contains("UTF-16") == true)
  }
}
