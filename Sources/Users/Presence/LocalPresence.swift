package import Core

/// A change in who is present on one server.
package enum PresenceChange: Hashable, Sendable {
  case join(Name, UserID)
  case leave(Name, UserID)
  /// The subject now has this many subscriptions without a user.
  case anonymous(Name, count: Int)
}

/// Who is present on this server, by the subscriptions that they have here.
struct LocalPresence {
  private struct Stay {
    var subscriptions = 0
    /// When the user leaves, once there are none.
    var end = Instant(nanoseconds: .max)
  }

  private var stays: [UserID: [Name: Stay]] = [:]
  private var anonymous: [Name: Int] = [:]

  var isEmpty: Bool { stays.isEmpty && anonymous.isEmpty }

  /// The changes that lead here from nobody.
  var asChanges: [PresenceChange] {
    stays.flatMap { user, subjects in subjects.keys.map { .join($0, user) } }
      + anonymous.map { .anonymous($0, count: $1) }
  }

  /// Returns whether the user has joined by this.
  mutating func addSubscription(of user: UserID, to subject: Name) -> Bool {
    let isNew = stays[user]?[subject] == nil
    stays[user, default: [:]][subject, default: Stay()].subscriptions += 1
    return isNew
  }

  /// Returns whether it was the user's last. They then stay until `end`.
  mutating func removeSubscription(of user: UserID, from subject: Name, stayingUntil end: Instant)
    -> Bool
  {
    stays[user]?[subject]?.subscriptions -= 1
    stays[user]?[subject]?.end = end
    return stays[user]?[subject]?.subscriptions == 0
  }

  /// Returns whether the user has left, because they have no subscription and their stay is over.
  mutating func endStay(of user: UserID, at subject: Name, ifOverBy now: Instant) -> Bool {
    guard let stay = stays[user]?[subject], stay.subscriptions == 0, stay.end <= now else {
      return false
    }
    stays[user]?[subject] = nil
    if stays[user]?.isEmpty == true { stays[user] = nil }
    return true
  }

  func subjects(of user: UserID) -> [Name] { stays[user].map { Array($0.keys) } ?? [] }

  /// Returns the new count.
  mutating func addAnonymous(_ amount: Int, to subject: Name) -> Int {
    let count = anonymous[subject, default: 0] + amount
    anonymous[subject] = count == 0 ? nil : count
    return count
  }
}
