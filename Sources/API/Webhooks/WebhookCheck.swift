import Bodies
import Core
import JSON
import Secrets

/// Decides what to do with the body of one webhook. It may run on any thread.
struct WebhookCheck: Sendable {
  enum Verdict: Sendable {
    case wrongSignature
    /// Slack is testing the URL, and wants this back.
    case challenge(JSON)
    /// With the scheme's idempotency key, if the request has one.
    case publish(key: String?)
  }

  let verification: Verification
  let signature: WebhookSignature
  let secrets: SecretStore
  /// `nil` if Weir cannot decode the body, which publishing then reports.
  let encoding: BodyEncoding?
  let limits: Limits

  /// `body` is as it was received, before any inflating.
  func verdict(on body: ArraySlice<UInt8>) -> Verdict {
    guard signature.isRight(for: body, keys: verification.keys(in: secrets)) else {
      return .wrongSignature
    }
    switch verification.scheme {
    case .github, .standard, .hmac:
      return .publish(key: signature.deliveryID)
    case .stripe:
      return .publish(key: Self.key(from: event(in: body)["id"]))
    case .slack:
      let event = event(in: body)
      guard event["type"] != "url_verification" else {
        return .challenge(event["challenge"] ?? .null)
      }
      return .publish(key: Self.key(from: event["event_id"]))
    }
  }

  /// It is null unless the body is one JSON value that could be published.
  private func event(in body: ArraySlice<UInt8>) -> JSON {
    guard let encoding,
      let text = try? BodyReader.document(
        in: body, encoding: encoding, limit: limits.body, limits: limits),
      text.count <= limits.value
    else { return .null }
    return JSON(minified: text)
  }

  private static func key(from id: JSON?) -> String? {
    id?.number == nil ? id?.string : id?.description
  }
}
