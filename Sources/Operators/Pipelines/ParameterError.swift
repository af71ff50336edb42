import Core

/// Why a subscriber's parameters are refused.
package struct ParameterError: Error, Hashable {
  /// Says what to do about it.
  package let message: String
  /// Set if a parameter takes its value from this claim, and the subscriber's token lacks it.
  package private(set) var missingClaim: String?

  init(message: String) { self.message = message }

  init(missingClaim claim: String) {
    message = "This pipeline needs a token that has the claim \(claim.quoted)."
    missingClaim = claim
  }
}
