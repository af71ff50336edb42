/// Why a token, a set of rights or a set of keys is not accepted. The message never quotes a token.
package struct AccessError: Error, Hashable {
  /// Whether fetching the provider's keys could change the answer.
  package enum Kind: Sendable {
    case invalid
    /// The token names a key that is not among those known.
    case unknownKey
    /// No keys have been fetched yet.
    case noKeys
  }

  package let message: String
  package let kind: Kind

  package init(_ message: String, kind: Kind = .invalid) {
    self.message = message
    self.kind = kind
  }
}
