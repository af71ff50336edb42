import Secrets

/// The refusals of a subject that has `verify`. Anyone can get them, so they name no secret.
extension Problem {
  init(_ flaw: WebhookSignature.Flaw) {
    switch flaw {
    case .missing(let header):
      self = .needsSignature("This one lacks the header \(header).")
    case .malformed(let header):
      self = .needsSignature("The header \(header) is not as the subject's scheme writes it.")
    case .untimely:
      self = .needsSignature("The signed time is not within five minutes of now. Check the clocks.")
    }
  }

  static func needsSignature(_ reason: String) -> Self {
    Self(.unauthorized, "This subject takes only signed requests. \(reason)")
  }

  static var wrongSignature: Self {
    needsSignature("The signature is wrong. Check the secret, and that no proxy changes the body.")
  }

  static var uploadCannotBeSigned: Self {
    Self(.forbidden, "This subject takes only signed requests, so it has no /stream. POST to it.")
  }

  static var cannotVerify: Self {
    Self(
      .unavailable,
      "This node cannot check the subject's signatures. Give every node the same secrets and release."
    )
  }

  static var beganToVerify: Self {
    Self(.unavailable, "The subject began to verify while this request was on its way. Try again.")
  }
}
