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
}
