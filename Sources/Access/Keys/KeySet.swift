import Core
package import JSON
import Secrets

/// The keys of a JSON Web Key Set (RFC 7517) that can check tokens.
package struct KeySet: Sendable {
  private struct Key {
    let id: String?
    let algorithms: [PublicKey.Algorithm]
    let key: PublicKey
  }

  private static let minRSABits = 2048

  private let keys: [Key]

  /// Skips the keys that are weak, damaged, of another kind, or not for signing.
  package init(_ json: JSON) throws(AccessError) {
    guard let listed = json["keys"]?.array else {
      throw AccessError(#"It must be a key set: an object with an array "keys"."#)
    }
    keys = listed.compactMap(Self.key)
  }

  package var count: Int { keys.count }

  func has(keyID: String) -> Bool { keys.contains { $0.id == keyID } }

  /// Whether a key verifies the signature. Ids are compared only if the token and the key both have
  /// one.
  func hasSigned(
    _ message: [UInt8], with signature: [UInt8], by algorithm: PublicKey.Algorithm, keyID: String?
  ) -> Bool {
    keys.contains {
      (keyID == nil || $0.id == nil || $0.id == keyID) && $0.algorithms.contains(algorithm)
        && $0.key.hasSigned(message, with: signature, by: algorithm)
    }
  }

  private static func key(_ json: JSON) -> Key? {
    guard json["use"] ?? "sig" == "sig",
      json["key_ops"].map({ $0.array?.contains("verify") == true }) ?? true,
      let (key, possible) = publicKey(json)
    else { return nil }
    let algorithms = possible.filter { json["alg"] ?? .string($0.rawValue) == .string($0.rawValue) }
    return algorithms.isEmpty ? nil : Key(id: json["kid"]?.string, algorithms: algorithms, key: key)
  }

  /// The key, and the algorithms that its kind can be used with.
  private static func publicKey(_ json: JSON) -> (PublicKey, [PublicKey.Algorithm])? {
    func bytes(_ member: String) -> [UInt8]? {
      json[member]?.string.flatMap { try? BaseEncoding.base64URL.decode(ArraySlice($0.utf8)) }
    }
    switch (json["kty"]?.string, json["crv"]?.string) {
    case ("RSA", _):
      guard let modulus = bytes("n"), let exponent = bytes("e"),
        let key = PublicKey(rsaModulus: modulus, exponent: exponent), key.bitCount >= minRSABits
      else { return nil }
      return (key, [.rs256, .ps256])
    case ("EC", "P-256"):
      guard let x = bytes("x"), let y = bytes("y") else { return nil }
      return PublicKey(p256X: x, y: y).map { ($0, [.es256]) }
    case ("OKP", let curve?):
      return bytes("x").flatMap { PublicKey(edwardsPoint: $0, on: curve) }.map { ($0, [.edDSA]) }
    default:
      return nil
    }
  }
}
