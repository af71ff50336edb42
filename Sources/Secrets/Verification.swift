package import Core

/// A subject's setting `verify`: how the sender of a webhook signs it, and with which secrets.
package struct Verification: Sendable {
  package enum Encoding: String, CaseIterable, Sendable {
    case hex, base64
  }

  /// Every scheme is HMAC-SHA256. They differ in what is signed, and in how the result is sent.
  package enum Scheme: Sendable {
    case github, stripe, slack, standard
    case hmac(header: String, prefix: String, encoding: Encoding)

    /// What the scheme needs its secrets for.
    package var role: SecretUse.Role { if case .standard = self { .standardKey } else { .key } }

    /// The header that has the signature.
    package var header: String {
      switch self {
      case .github: "X-Hub-Signature-256"
      case .stripe: "Stripe-Signature"
      case .slack: "X-Slack-Signature"
      case .standard: "webhook-signature"
      case .hmac(let header, _, _): header
      }
    }
  }

  package let scheme: Scheme
  /// A signature that was made with any of them is right.
  package let secrets: [SecretUse]

  package init(_ scheme: Scheme, secrets: [SecretUse]) {
    self.scheme = scheme
    self.secrets = secrets
  }

  /// The keys of those secrets that this server has. In a cluster, a node may lack some.
  package func keys(in store: SecretStore) -> [[UInt8]] {
    secrets.compactMap { use in
      guard let secret = try? store.value(for: use) else { return nil }
      return use.role == .standardKey ? StandardWebhooks.key(in: secret) : Array(secret.utf8)
    }
  }

  /// Reads a request's signature, and refuses one that no body could make right.
  package func signature(in headers: [(name: String, value: String)], at now: Timestamp)
    throws(WebhookSignature.Flaw) -> WebhookSignature
  {
    try WebhookSignature(scheme, in: headers, at: now)
  }
}
