package import Core
package import JSON
import Secrets

/// JSON Web Tokens (RFC 7519), signed with HS256 and nothing else.
package enum WebToken {
  private static let dot = UInt8(ascii: ".")
  private static let maxDepth = 32
  /// The start of the year 10000. An expiry that was written in milliseconds by mistake lies beyond it.
  private static let latestExpiry = Timestamp(microseconds: 253_402_300_800_000_000)
  /// The clock of whoever made a token may be a little ahead.
  private static let startLeeway = Interval.minutes(1)

  /// Makes a token with these claims.
  package static func signing(_ claims: JSON.Object, with secret: [UInt8]) -> String {
    let header: JSON = ["alg": "HS256", "typ": "JWT"]
    let parts = [header, .object(claims)].map { BaseEncoding.base64URL.encode($0.encoded) }
    let signed = Array(parts.joined(separator: [dot]))
    return String(utf8: signed + [dot] + signature(of: signed, with: secret))
  }

  /// Nothing in a token is read before its signature has been found to be right.
  package static func verify(_ token: ArraySlice<UInt8>, with secret: [UInt8], at now: Timestamp)
    throws(AccessError) -> Grant
  {
    let parts = token.split(separator: dot, omittingEmptySubsequences: false)
    guard parts.count == 3 else { throw AccessError("It is neither the admin token nor a JWT.") }
    let expected = signature(of: Array(token[..<parts[1].endIndex]), with: secret)
    guard Crypto.isEqual(Array(parts[2]), to: expected) else {
      throw AccessError("Its signature is wrong. Sign it with HS256 and the server's --jwt-secret.")
    }
    guard let header = object(in: parts[0]), let claims = object(in: parts[1]) else {
      throw AccessError("Its header and its claims must each be a JSON object in base64url.")
    }
    guard header["alg"] == "HS256", header["crit"] == nil else {
      throw AccessError(#"Its header must have "alg": "HS256", and no "crit"."#)
    }
    let expiry = try time("exp", in: claims)
    guard now < expiry ?? .never else { throw AccessError("It has expired. Get a new one.") }
    if let expiry, expiry >= latestExpiry {
      throw AccessError(
        #"Its "exp" is after the year 9999. Give "exp" in seconds, not milliseconds."#)
    }
    guard now + startLeeway >= (try time("nbf", in: claims) ?? .earliest) else {
      throw AccessError(#"It is not valid yet, by its "nbf". Check the clocks."#)
    }
    let rights = claims["weir"].flatMap { $0.isNull ? nil : $0 } ?? [:]
    return Grant(try Rights(rights, ignoringUnknown: true), claims: claims, until: expiry)
  }

  private static func signature(of signed: [UInt8], with secret: [UInt8]) -> [UInt8] {
    BaseEncoding.base64URL.encode(Crypto.hmacSHA256(of: signed, key: secret))
  }

  private static func object(in part: ArraySlice<UInt8>) -> JSON.Object? {
    try? JSON(parsing: BaseEncoding.base64URL.decode(part)[...], maxDepth: maxDepth).object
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
