import Core
import Testing

struct BaseEncodingTests {
  /// These are from RFC 4648, 10.
  @Test(arguments: [
    ("", "", ""), ("f", "Zg==", "MY======"), ("fo", "Zm8=", "MZXQ===="),
    ("foo", "Zm9v", "MZXW6==="), ("foobar", "Zm9vYmFy", "MZXW6YTBOI======"),
  ])
  func encodes(text: String, base64: String, base32: String) {
    #expect(String(utf8: BaseEncoding.base64.encode(Array(text.utf8))) == base64)
    #expect(String(utf8: BaseEncoding.base32.encode(Array(text.utf8))) == base32)
  }

  @Test(arguments: [BaseEncoding.base64, .base64URL, .base32])
  func bytesComeBackAtEveryLength(encoding: BaseEncoding) throws {
    for count in 0...70 {
      let bytes = (0..<count).map { UInt8(truncatingIfNeeded: $0 * 251) }
      #expect(try encoding.decode(encoding.encode(bytes)[...]) == bytes)
    }
  }

  @Test func eachAlphabetHasItsOwnLastDigits() {
    #expect(String(utf8: BaseEncoding.base64.encode([0xfb, 0xff])) == "+/8=")
    #expect(String(utf8: BaseEncoding.base64URL.encode([0xfb, 0xff])) == "-_8")
  }

  @Test(arguments: [
    (BaseEncoding.base64, "-_8="), (.base64, "Zm 9v"), (.base64URL, "+/8"), (.base64URL, "Zm9v\n"),
  ])
  func refusesForeignCharacters(encoding: BaseEncoding, text: String) {
    #expect(throws: BaseEncoding.Flaw.foreignCharacter) {
      try encoding.decode(ArraySlice(text.utf8))
    }
  }

  @Test(arguments: [BaseEncoding.base64, .base64URL], ["Zg", "Zg=", "Zg==", "Zg==Zg=="])
  func paddingIsOptionalAndEndsTheData(encoding: BaseEncoding, text: String) throws {
    #expect(try encoding.decode(ArraySlice(text.utf8)) == Array("f".utf8))
  }

  @Test func onlyBase64URLIgnoresATrailingCharacter() throws {
    let text = ArraySlice("Zm9vY".utf8)
    #expect(try BaseEncoding.base64URL.decode(text) == Array("foo".utf8))
    #expect(throws: BaseEncoding.Flaw.trailingCharacter) { try BaseEncoding.base64.decode(text) }
  }
}
