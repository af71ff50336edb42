package import Core
package import Log

/// The end of a user's sessions.
package struct Revocation: Hashable, Sendable {
  package let user: UserID
  package let time: Timestamp

  package init(of user: UserID, at time: Timestamp) {
    self.user = user
    self.time = time
  }

  /// Whether it covers a token of its user. `iat` has whole seconds, so only a token from a later
  /// second is sure to be newer.
  package func covers(tokenIssuedAt issued: Timestamp?) -> Bool {
    issued.map { $0.microseconds / 1_000_000 <= time.microseconds / 1_000_000 } ?? true
  }

  /// Whether it ends a request that is under way. A node of a cluster may hear of a revocation late,
  /// and what has begun since with a newer token goes on.
  package func ends(requestFrom start: Timestamp, withTokenIssuedAt issued: Timestamp?) -> Bool {
    start <= time || covers(tokenIssuedAt: issued)
  }
}

extension Revocation: SortedSetElement {
  package var sortKey: UserID { user }
}

// In keyed state, the name is the user in base64url, and the value is the time in microseconds.

extension StateEdit {
  /// Revokes a user's tokens as of `time`. If that is `nil`, it lifts the revocation.
  package init(revoking user: UserID, at time: Timestamp?) {
    let key = StateKey(
      owner: Revocation.owner, section: Revocation.section,
      name: String(utf8: BaseEncoding.base64URL.encode(user.utf8)))
    self = time.map { .setJSON(key, Array(String($0.microseconds).utf8)) } ?? .remove(key)
  }
}

extension Revocation {
  static let owner = "revocations"
  static let section = "users"

  init?(storedAs name: String, value: [UInt8]) {
    guard let user = UserID(storedAs: name), let time = Int(digits: value) else { return nil }
    self.init(of: user, at: Timestamp(microseconds: time))
  }
}

extension UserID {
  init?(storedAs name: String) {
    guard let bytes = try? BaseEncoding.base64URL.decode(ArraySlice(name.utf8)) else { return nil }
    self.init(String(utf8: bytes))
  }
}
