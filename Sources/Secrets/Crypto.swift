import CCrypto

/// The functions of libcrypto that Weir uses.
package enum Crypto {
  /// Returns no bytes if libcrypto fails.
  package static func hmacSHA256(of message: [UInt8], key: [UInt8]) -> [UInt8] {
    var digest = [UInt8](repeating: 0, count: Int(EVP_MAX_MD_SIZE))
    var length: UInt32 = 0
    let result = HMAC(
      EVP_sha256(), key, Int32(clamping: key.count), message, message.count, &digest, &length)
    return result == nil ? [] : Array(digest.prefix(Int(length)))
  }

  /// Compares in constant time, so that timing does not reveal how much of a guess is right.
  package static func isEqual(_ guess: [UInt8], to secret: [UInt8]) -> Bool {
    guard guess.count == secret.count, !secret.isEmpty else { return false }
    return CRYPTO_memcmp(guess, secret, secret.count) == 0
  }
}
