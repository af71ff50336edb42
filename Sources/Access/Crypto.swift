import CCrypto

/// The little that Weir needs of libcrypto.
enum Crypto {
  /// Empty if libcrypto fails.
  static func hmacSHA256(of message: [UInt8], key: [UInt8]) -> [UInt8] {
    var (digest, length) = ([UInt8](repeating: 0, count: Int(EVP_MAX_MD_SIZE)), UInt32(0))
    let result = HMAC(
      EVP_sha256(), key, Int32(clamping: key.count), message, message.count, &digest, &length)
    return result == nil ? [] : Array(digest.prefix(Int(length)))
  }

  /// The time that it takes says nothing about how much of a guess is right.
  static func isEqual(_ guess: [UInt8], to secret: [UInt8]) -> Bool {
    guard guess.count == secret.count, !secret.isEmpty else { return false }
    return CRYPTO_memcmp(guess, secret, secret.count) == 0
  }

  /// The URL-safe alphabet, without padding (RFC 7515, 2).
  static func base64URL(of bytes: [UInt8]) -> [UInt8] {
    var text = [UInt8](repeating: 0, count: (bytes.count + 2) / 3 * 4 + 1)
    let length = EVP_EncodeBlock(&text, bytes, Int32(clamping: bytes.count))
    return text.prefix(Int(length)).prefix { $0 != padding }.map(swappingAlphabets)
  }

  /// Padding is allowed, since some libraries leave it on.
  static func bytes(ofBase64URL text: ArraySlice<UInt8>) -> [UInt8]? {
    let digits = text.prefix { $0 != padding }.map(swappingAlphabets)
    let padded = digits + repeatElement(padding, count: (4 - digits.count % 4) % 4)
    var bytes = [UInt8](repeating: 0, count: padded.count)
    let length = EVP_DecodeBlock(&bytes, padded, Int32(clamping: padded.count))
    return length < 0 ? nil : Array(bytes.prefix(digits.count * 3 / 4))
  }

  private static let padding = UInt8(ascii: "=")

  private static func swappingAlphabets(_ digit: UInt8) -> UInt8 {
    let swapped: Unicode.Scalar? =
      switch Unicode.Scalar(digit) {
      case "+": "-"
      case "-": "+"
      case "/": "_"
      case "_": "/"
      default: nil
      }
    return swapped.map(UInt8.init(ascii:)) ?? digit
  }
}
