/// An encoding of RFC 4648, with its standard alphabet.
struct BaseEncoding {
  enum Flaw: Error { case foreignCharacter, trailingCharacter }

  static let base64 = Self(
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/", blockLength: 4)
  static let base32 = Self("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", blockLength: 8)
  private static let padding = UInt8(ascii: "=")

  private let alphabet: [UInt8]
  /// The place in the alphabet of each byte.
  private let digits: [Int?]
  private let bitsPerDigit: Int
  private let blockLength: Int

  private init(_ characters: String, blockLength: Int) {
    let alphabet = Array(characters.utf8)
    self.alphabet = alphabet
    self.blockLength = blockLength
    digits = (UInt8.min...UInt8.max).map { alphabet.firstIndex(of: $0) }
    bitsPerDigit = alphabet.count.trailingZeroBitCount
  }

  func encode(_ bytes: [UInt8]) -> [UInt8] {
    let mask = alphabet.count - 1
    var text: [UInt8] = []
    var (bits, count) = (0, 0)
    for byte in bytes {
      (bits, count) = (bits << 8 | Int(byte), count + 8)
      while count >= bitsPerDigit {
        count -= bitsPerDigit
        text.append(alphabet[bits >> count & mask])
      }
    }
    if count > 0 { text.append(alphabet[bits << (bitsPerDigit - count) & mask]) }
    while !text.count.isMultiple(of: blockLength) { text.append(Self.padding) }
    return text
  }

  /// Padding is optional, and ends the data.
  func decode(_ text: [UInt8]) throws(Flaw) -> [UInt8] {
    var bytes: [UInt8] = []
    var (bits, count) = (0, 0)
    for character in text.prefix(while: { $0 != Self.padding }) {
      guard let digit = digits[Int(character)] else { throw .foreignCharacter }
      (bits, count) = (bits << bitsPerDigit | digit, count + bitsPerDigit)
      if count >= 8 {
        count -= 8
        bytes.append(UInt8(truncatingIfNeeded: bits >> count))
      }
    }
    guard count < bitsPerDigit else { throw .trailingCharacter }
    return bytes
  }
}
