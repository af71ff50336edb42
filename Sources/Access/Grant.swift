package import Core
package import JSON

/// What the sender of a request may do, and until when.
package final class Grant: Sendable {
  /// `nil` for the admin, who may do anything.
  package let rights: Rights?
  /// The claims of the sender's JWT, or `nil` if there was none.
  package let claims: JSON.Object?
  package let expiry: Timestamp?

  package static let admin = Grant(nil)
  package static let nothing = Grant(Rights())

  package init(_ rights: Rights?, claims: JSON.Object? = nil, until expiry: Timestamp? = nil) {
    self.rights = rights
    self.claims = claims
    self.expiry = expiry
  }

  package var isAdmin: Bool { rights == nil }
}
