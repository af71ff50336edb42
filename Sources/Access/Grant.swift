package import Core
package import JSON
package import Users

/// What the sender of a request may do, until when, and whom it counts against.
package final class Grant: Sendable {
  /// What a JWT that has been verified says.
  package struct Token: Sendable {
    package let claims: JSON.Object
    package let expiry: Timestamp?
    package let issued: Timestamp?
    package let user: UserID?
    /// When the request that brought it was admitted.
    package let verified: Timestamp

    /// The user whose revocation ends this token. A `sub` that is a number does not set `user`, but
    /// it can fill a rights template, so it must be revocable too.
    package var revocableUser: UserID? {
      user
        ?? claims["sub"].flatMap { $0.double == nil ? nil : UserID(String(utf8: $0.canonicalText)) }
    }
  }

  /// `nil` for the admin, who may do anything.
  package let rights: Rights?
  /// `nil` if the sender had no JWT.
  package let token: Token?
  /// `nil` if no limits apply, or the request has yet to be counted.
  package let client: Client?

  package static let admin = Grant(nil)
  package static let nothing = Grant(Rights())

  package init(_ rights: Rights?, token: Token? = nil, client: Client? = nil) {
    self.rights = rights
    self.token = token
    self.client = client
  }

  /// The admin's grant, for a subscription that is to count as a user's. Revoking that user ends it,
  /// and does not stop the admin from making another.
  package func onBehalf(of user: UserID, at now: Timestamp) -> Grant {
    Grant(
      rights, token: Token(claims: [:], expiry: nil, issued: .never, user: user, verified: now),
      client: client)
  }

  package var isAdmin: Bool { rights == nil }
  package var claims: JSON.Object? { token?.claims }
  package var expiry: Timestamp? { token?.expiry }
  package var user: UserID? { token?.user }
}
