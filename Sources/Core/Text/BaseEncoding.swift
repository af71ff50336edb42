/// An encoding of RFC 4648: base64, base64url or base32.
package struct BaseEncoding: Sendable {
  /// Why text cannot be decoded.
  package enum Flaw: Error {
    /// A character is not in the alphabet.
    case foreignCharacter
    /// The last character has too few bits to complete a byte.
    case trailingCharacter
  }

  package static let base64 = Self(alphanumerics + "+/", blockLength: 4)
  /// The form that JSON Web Tokens use (RFC 7515, section 2). It writes no padding but accepts it,
  /// because some libraries leave it on.
  package static let base64URL = Self(
    alphanumerics + "-_", blockLength: 1, ignoresTrailingCharacter: true)
  package static let base32 = Self("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", blockLength: 8)

  private static let alphanumerics =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
  private static let padding = UInt8(ascii: "=")

  private let alphabet: [UInt8]
  /// For each byte, its index in the alphabet.
  private let digits: [Int?]
  private let bitsPerDigit: Int
  /// Text is padded to a multiple of this.
  private let blockLength: Int
  private let ignoresTrailingCharacter: Bool

  private init(_ characters: String, blockLength: Int, ignoresTrailingCharacter: Bool = false) {
    let alphabet = Array(characters.utf8)
    self.alphabet = alphabet
    self.blockLength = blockLength
    self.ignoresTrailingCharacter = ignoresTrailingCharacter
    digits = (UInt8.min...UInt8.max).map { alphabet.firstIndex(of: $0) }
    bitsPerDigit = alphabet.count.trailingZeroBitCount
  }

  package func encode(_ bytes: [UInt8]) -> [UInt8] {
    let mask = alphabet.count - 1
    var text: [UInt8] = []
    var bits = 0
    var count = 0
    for byte in bytes {
      bits = bits << 8 | Int(byte)
      count += 8
      while count >= bitsPerDigit {
        count -= bitsPerDigit
        text.append(alphabet[bits >> count & mask])
      }
    }
    if count > 0 { text.append(alphabet[bits << (bitsPerDigit - count) & mask]) }
    while !text.count.isMultiple(of: blockLength) { text.append(Self.padding) }
    return text
  }

  /// Padding is optional. Anything after the first `=` is ignored.
  package func decode(_ text: ArraySlice<UInt8>) throws(Flaw) -> [UInt8] {
    var bytes: [UInt8] = []
    var bits = 0
    var count = 0
    for character in text.prefix(while: { $0 != Self.padding }) {
      guard let digit = digits[Int(character)] else { throw .foreignCharacter }
      bits = bits << bitsPerDigit | digit
      count += bitsPerDigit
      if count >= 8 {
        count -= 8
        bytes.append(UInt8(truncatingIfNeeded: bits >> count))
      }
    }
    guard count < bitsPerDigit || ignoresTrailingCharacter else { throw .trailingCharacter }
    return bytes
  }
}
