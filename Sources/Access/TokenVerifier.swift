package import Core
import JSON
import Secrets

/// Decides whether a JWT is good, and what it grants.
///
/// The claims are not read before the signature has been found to be right. The header is, but only if
/// there are public keys to choose from. The secret and the keys never stand in for each other.
package struct TokenVerifier: Sendable {
  /// The start of the year 10000. An expiry that was written in milliseconds by mistake lies beyond it.
  private static let latestExpiry = Timestamp(microseconds: 253_402_300_800_000_000)
  /// The clock of whoever made a token may be a little ahead.
  private static let startLeeway = Interval.minutes(1)

  /// The key of HS256.
  package var secret: [UInt8]?
  /// The keys of a login provider.
  package var keys: KeyRing?
  package var issuer: String?
  package var audience: String?
  /// What every good token may do, beside what its claim `weir` says.
  package var rights: RightsTemplate?

  package init(secret: [UInt8]? = nil, keys: KeyRing? = nil) {
    self.secret = secret
    self.keys = keys
  }

  package func verify(_ text: ArraySlice<UInt8>, at now: Timestamp) throws(AccessError) -> Grant {
    let token = try WebToken(text)
    let isFromProvider = try checkSignature(of: token)
    let claims = try token.claims()
    guard !isFromProvider || claims["exp"] != nil else { throw AccessError(#"It has no "exp"."#) }
    try checkParties(in: claims)
    let content = try Self.content(of: claims, at: now)
    let own = claims["weir"].flatMap { $0.isNull ? nil : $0 } ?? [:]
    var granted = try Rights(own, ignoringUnknown: true)
    try rights?.fill(from: claims, into: &granted)
    return Grant(granted, token: content)
  }

  /// Returns whether it is signed with one of the provider's keys.
  private func checkSignature(of token: WebToken) throws(AccessError) -> Bool {
    if let keys, case let header = try token.header(), header["alg"] != "HS256" || secret == nil {
      try Self.checkSignature(of: token, with: header, by: keys)
      return true
    }
    guard let secret, token.isSigned(with: secret) else {
      throw AccessError("Its signature is wrong. Sign it with HS256 and the server's --jwt-secret.")
    }
    let header = try token.header()
    guard header["alg"] == "HS256", header["crit"] == nil else {
      throw AccessError(#"Its header must have "alg": "HS256", and no "crit"."#)
    }
    return false
  }

  private static func checkSignature(of token: WebToken, with header: JSON.Object, by ring: KeyRing)
    throws(AccessError)
  {
    guard let algorithm = header["alg"]?.string.flatMap(PublicKey.Algorithm.init),
      header["crit"] == nil
    else {
      let names = PublicKey.Algorithm.allCases.map(\.rawValue).joined(separator: ", ")
      throw AccessError(#"Its "alg" must be one of \#(names), and it must have no "crit"."#)
    }
    guard let keys = ring.current else {
      throw AccessError("Weir does not have the login provider's keys yet.", kind: .noKeys)
    }
    let keyID = header["kid"]?.string
    if let signature = token.signature,
      keys.hasSigned(token.signingInput, with: signature, by: algorithm, keyID: keyID)
    {
      return
    }
    guard let keyID, !keys.has(keyID: keyID) else { throw AccessError("Its signature is wrong.") }
    throw AccessError(#"The login provider has no key with its "kid"."#, kind: .unknownKey)
  }

  private func checkParties(in claims: JSON.Object) throws(AccessError) {
    if let issuer, claims["iss"] != .string(issuer) {
      throw AccessError(#"Its "iss" must be \#(JSON.string(issuer))."#)
    }
    guard let audience = audience.map(JSON.string) else { return }
    guard claims["aud"] == audience || claims["aud"]?.array?.contains(audience) == true else {
      throw AccessError(#"Its "aud" must be, or hold, \#(audience)."#)
    }
  }

  /// Throws unless its times allow it now.
  private static func content(of claims: JSON.Object, at now: Timestamp) throws(AccessError)
    -> Grant.Token
  {
    let expiry = try time("exp", in: claims)
    guard now < expiry ?? .never else { throw AccessError("It has expired. Get a new one.") }
    if let expiry, expiry >= latestExpiry {
      throw AccessError(
        #"Its "exp" is after the year 9999. Give "exp" in seconds, not milliseconds."#)
    }
    guard now + startLeeway >= (try time("nbf", in: claims) ?? .earliest) else {
      throw AccessError(#"It is not valid yet, by its "nbf". Check the clocks."#)
    }
    // A future `iat` would escape revocation. An `iat` that is not a number counts as absent.
    let issued = try? time("iat", in: claims)
    guard now + startLeeway >= issued ?? .earliest else {
      throw AccessError(#"Its "iat" is in the future. Give it in seconds, and check the clocks."#)
    }
    return Grant.Token(
      claims: claims, expiry: expiry, issued: issued,
      user: claims["sub"]?.string.flatMap(UserID.init), verified: now)
  }

  private static func time(_ claim: String, in claims: JSON.Object) throws(AccessError)
    -> Timestamp?
  {
    guard let value = claims[claim] else { return nil }
    guard let seconds = value.double else {
      throw AccessError("Its \"\(claim)\" must be a number of seconds since 1970.")
    }
    // The time is clamped to some thirty thousand years either way, so that converting it cannot trap.
    return Timestamp(microseconds: Int(min(max(seconds, -1e12), 1e12) * 1e6))
  }
}
