import Core

/// The symmetric signatures of [Standard Webhooks](https://www.standardwebhooks.com).
package enum StandardWebhooks {
  /// What stands before each signature in the header `webhook-signature`.
  static let version = "v1,"
  private static let keyPrefix = "whsec_".utf8

  /// The whole value of the header `webhook-signature`, with a signature for each valid secret.
  package static func signature(id: String, timestamp: Int, body: [UInt8], secrets: [String])
    -> String
  {
    let message = Array("\(id).\(timestamp).".utf8) + body
    return secrets.compactMap(key)
      .map { BaseEncoding.base64.encode(Crypto.hmacSHA256(of: message, key: $0)) }
      .map { version + String(utf8: $0) }
      .joined(separator: " ")
  }

  /// False if what follows `whsec_` is not base64.
  package static func isValid(secret: String) -> Bool { key(in: secret) != nil }

  /// What follows `whsec_` is base64. Any other secret is the key as it stands.
  static func key(in secret: String) -> [UInt8]? {
    let bytes = Array(secret.utf8)
    guard bytes.starts(with: keyPrefix) else { return bytes.isEmpty ? nil : bytes }
    let text = bytes.dropFirst(keyPrefix.count)
    // The decoder ignores whatever follows the padding.
    let padding = UInt8(ascii: "=")
    guard text.drop(while: { $0 != padding }).allSatisfy({ $0 == padding }),
      let key = try? BaseEncoding.base64.decode(text), !key.isEmpty
    else { return nil }
    return key
  }
}
