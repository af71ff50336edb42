import Core
package import JSON
import Secrets

/// A JSON Web Token (RFC 7519), split into its parts but not yet verified.
package struct WebToken {
  private static let dot = UInt8(ascii: ".")
  private static let maxDepth = 32

  /// The encoded header, a dot, and the encoded claims.
  let signingInput: [UInt8]
  private let parts: [ArraySlice<UInt8>]

  init(_ text: ArraySlice<UInt8>) throws(AccessError) {
    parts = text.split(separator: Self.dot, omittingEmptySubsequences: false)
    guard parts.count == 3 else { throw AccessError("It is neither the admin token nor a JWT.") }
    signingInput = Array(text[..<parts[1].endIndex])
  }

  /// Makes a token with these claims, by HS256.
  package static func signing(_ claims: JSON.Object, with secret: [UInt8]) -> String {
    let header: JSON = ["alg": "HS256", "typ": "JWT"]
    let parts = [header, .object(claims)].map { BaseEncoding.base64URL.encode($0.encoded) }
    let signingInput = Array(parts.joined(separator: [dot]))
    return String(utf8: signingInput + [dot] + signature(of: signingInput, with: secret))
  }

  func isSigned(with secret: [UInt8]) -> Bool {
    Crypto.isEqual(Array(parts[2]), to: Self.signature(of: signingInput, with: secret))
  }

  /// `nil` unless it is written in the one way that base64url allows.
  var signature: [UInt8]? {
    guard let bytes = try? BaseEncoding.base64URL.decode(parts[2]) else { return nil }
    return BaseEncoding.base64URL.encode(bytes).elementsEqual(parts[2]) ? bytes : nil
  }

  func header() throws(AccessError) -> JSON.Object { try Self.object(in: parts[0]) }

  func claims() throws(AccessError) -> JSON.Object { try Self.object(in: parts[1]) }

  private static func signature(of signingInput: [UInt8], with secret: [UInt8]) -> [UInt8] {
    BaseEncoding.base64URL.encode(Crypto.hmacSHA256(of: signingInput, key: secret))
  }

  private static func object(in part: ArraySlice<UInt8>) throws(AccessError) -> JSON.Object {
    guard
      let object = try? JSON(parsing: BaseEncoding.base64URL.decode(part)[...], maxDepth: maxDepth)
        .object
    else { throw AccessError("Its header and its claims must each be a JSON object in base64url.") }
    return object
  }
}
