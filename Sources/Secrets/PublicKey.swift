import CCrypto

/// A key that checks signatures, with libcrypto.
///
/// It owns its handle, which never changes, so any thread may use it. It leaves nothing in a thread's
/// queue of errors, where TLS would take that for its own.
package final class PublicKey: @unchecked Sendable {
  /// The raw values are the names of RFC 7518 and RFC 8037.
  package enum Algorithm: String, CaseIterable, Sendable {
    case rs256 = "RS256"
    case ps256 = "PS256"
    case es256 = "ES256"
    case edDSA = "EdDSA"
  }

  private static let p256Size = 32

  private let handle: OpaquePointer

  private init?(_ handle: OpaquePointer?) {
    ERR_clear_error()
    guard let handle else { return nil }
    self.handle = handle
  }

  deinit { EVP_PKEY_free(handle) }

  /// The numbers are big-endian.
  package convenience init?(rsaModulus modulus: [UInt8], exponent: [UInt8]) {
    let numbers = [modulus, exponent].map(Self.makeNumber)
    defer { for number in numbers { BN_free(number) } }
    self.init(
      Self.makeKey(ofType: "RSA") { builder in
        OSSL_PARAM_BLD_push_BN(builder, Self.cString("n"), numbers[0]) == 1
          && OSSL_PARAM_BLD_push_BN(builder, Self.cString("e"), numbers[1]) == 1
      })
  }

  /// Fails if the point is not on the curve P-256.
  package convenience init?(p256X x: [UInt8], y: [UInt8]) {
    guard x.count <= Self.p256Size, y.count <= Self.p256Size else { return nil }
    // Some providers leave out leading zeros.
    let padded = [x, y].flatMap { [UInt8](repeating: 0, count: Self.p256Size - $0.count) + $0 }
    let point = [UInt8(POINT_CONVERSION_UNCOMPRESSED.rawValue)] + padded
    self.init(
      point.withUnsafeBytes { point in
        Self.makeKey(ofType: "EC") { builder in
          OSSL_PARAM_BLD_push_utf8_string(builder, Self.cString("group"), Self.cString("P-256"), 0)
            == 1
            && OSSL_PARAM_BLD_push_octet_string(
              builder, Self.cString("pub"), point.baseAddress, point.count) == 1
        }
      })
  }

  /// - Parameter curve: `Ed25519` or `Ed448`.
  package convenience init?(edwardsPoint point: [UInt8], on curve: String) {
    guard let type = ["Ed25519": NID_ED25519, "Ed448": NID_ED448][curve] else { return nil }
    self.init(EVP_PKEY_new_raw_public_key(type, nil, point, point.count))
  }

  package var bitCount: Int { Int(EVP_PKEY_get_bits(handle)) }

  /// The algorithm must be one for this kind of key. The signature is in the form of RFC 7518.
  package func hasSigned(_ message: [UInt8], with signature: [UInt8], by algorithm: Algorithm)
    -> Bool
  {
    let context = EVP_MD_CTX_new()
    defer {
      EVP_MD_CTX_free(context)
      ERR_clear_error()
    }
    var keyContext: OpaquePointer?
    let digest = algorithm == .edDSA ? nil : EVP_sha256()
    guard let context, let signature = algorithm == .es256 ? Self.der(of: signature) : signature,
      EVP_DigestVerifyInit(context, &keyContext, digest, nil, handle) == 1
    else { return false }
    if algorithm == .ps256 {
      guard EVP_PKEY_CTX_set_rsa_padding(keyContext, RSA_PKCS1_PSS_PADDING) == 1,
        EVP_PKEY_CTX_set_rsa_pss_saltlen(keyContext, RSA_PSS_SALTLEN_DIGEST) == 1
      else { return false }
    }
    return EVP_DigestVerify(context, signature, signature.count, message, message.count) == 1
  }

  /// A token has the two numbers of ECDSA side by side, and libcrypto takes them in DER.
  private static func der(of signature: [UInt8]) -> [UInt8]? {
    guard signature.count == 2 * p256Size, let pair = ECDSA_SIG_new() else { return nil }
    defer { ECDSA_SIG_free(pair) }
    let halves = [signature.prefix(p256Size), signature.suffix(p256Size)].map {
      makeNumber(Array($0))
    }
    // The pair owns the numbers from here on.
    guard ECDSA_SIG_set0(pair, halves[0], halves[1]) == 1 else { return nil }
    var bytes: UnsafeMutablePointer<UInt8>?
    let count = i2d_ECDSA_SIG(pair, &bytes)
    defer { CRYPTO_free(bytes, nil, 0) }
    return count > 0 ? Array(UnsafeBufferPointer(start: bytes, count: Int(count))) : nil
  }

  private static func makeNumber(_ bytes: [UInt8]) -> OpaquePointer? {
    BN_bin2bn(bytes, Int32(clamping: bytes.count), nil)
  }

  /// Whatever `describe` gives to the builder must stay valid until this returns.
  private static func makeKey(ofType type: String, _ describe: (OpaquePointer) -> Bool)
    -> OpaquePointer?
  {
    let builder = OSSL_PARAM_BLD_new()
    let context = EVP_PKEY_CTX_new_from_name(nil, type, nil)
    defer {
      OSSL_PARAM_BLD_free(builder)
      EVP_PKEY_CTX_free(context)
    }
    guard let builder, let context, describe(builder),
      let parameters = OSSL_PARAM_BLD_to_param(builder)
    else { return nil }
    defer { OSSL_PARAM_free(parameters) }
    var key: OpaquePointer?
    let selection = OSSL_KEYMGMT_SELECT_PUBLIC_KEY | OSSL_KEYMGMT_SELECT_DOMAIN_PARAMETERS
    guard EVP_PKEY_fromdata_init(context) == 1,
      EVP_PKEY_fromdata(context, &key, selection, parameters) == 1
    else { return nil }
    return key
  }

  /// The builder keeps the pointers to names, so they have to be literals.
  private static func cString(_ text: StaticString) -> UnsafePointer<CChar> {
    UnsafeRawPointer(text.utf8Start).assumingMemoryBound(to: CChar.self)
  }
}
