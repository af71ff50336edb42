import Core

/// A reference to a secret, together with what the definition needs it for.
package struct SecretUse: Hashable, Sendable {
  package enum Role: Sendable {
    case header
    case url
    /// A key for HMAC, which is used as it stands.
    case key
    /// A key of Standard Webhooks.
    case standardKey
  }

  package let reference: SecretReference
  package let role: Role

  package init(_ reference: SecretReference, as role: Role) {
    self.reference = reference
    self.role = role
  }

  /// Why a value cannot play this role, as the end of a sentence. It never quotes the value.
  func flaw(in value: String) -> String? {
    switch role {
    case .header where value.utf8.contains(where: Self.isControl):
      "has a line break or another control character, so it cannot be a header"
    case .url where value.utf8.contains(where: Self.isControl):
      "has a line break or another control character, so it cannot be a URL"
    case .url where !["http://", "https://"].contains(where: value.lowercased().hasPrefix):
      "is not a URL that starts with http:// or https://"
    case .standardKey where !StandardWebhooks.isValid(secret: value):
      "starts with whsec_, but what follows is not base64"
    default: nil
    }
  }

  private static func isControl(_ byte: UInt8) -> Bool { byte < 32 || byte == 127 }
}
