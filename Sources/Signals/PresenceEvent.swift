package import Core
package import JSON

/// What the watcher of a subject's presence is told.
package enum PresenceEvent: Hashable, Sendable {
  case join(UserID)
  case leave(UserID)

  package var json: JSON {
    switch self {
    case .join(let user): ["join": .string(user.description)]
    case .leave(let user): ["leave": .string(user.description)]
    }
  }
}
