package import Core
package import JSON

/// What the sender of a request may do.
package final class Grant: Sendable {
  /// `nil` for the admin, who may do anything.
  package let rights: Rights?
  /// `nil` if there was no JWT.
  package let claims: JSON.Object?
  package let expiry: Timestamp?

  package static let admin = Grant(nil)
  package static let nothing = Grant(Rights())

  package init(_ rights: Rights?, claims: JSON.Object? = nil, until expiry: Timestamp? = nil) {
    (self.rights, self.claims, self.expiry) = (rights, claims, expiry)
  }

  package var isAdmin: Bool { rights == nil }
}
