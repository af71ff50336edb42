package import Core

/// The streams and waiting requests of one loop that a revocation has to end. It belongs to that loop.
package final class RevocationWatchers {
  /// Watches for as long as it lives. It must be released on its loop.
  package final class Watch {
    private let user: UserID
    private let watchers: RevocationWatchers

    fileprivate init(of user: UserID, among watchers: RevocationWatchers) {
      self.user = user
      self.watchers = watchers
    }

    deinit { watchers.remove(ObjectIdentifier(self), of: user) }
  }

  private struct Watcher {
    let start: Timestamp
    let issued: Timestamp?
    let action: () -> Void
  }

  private var watchers: [UserID: [ObjectIdentifier: Watcher]] = [:]

  package init() {}

  /// Calls `action`, at most once, when the user is revoked.
  package func watch(
    tokenOf user: UserID, issuedAt issued: Timestamp?, from start: Timestamp,
    action: @escaping () -> Void
  ) -> Watch {
    let watch = Watch(of: user, among: self)
    watchers[user, default: [:]][ObjectIdentifier(watch)] = Watcher(
      start: start, issued: issued, action: action)
    return watch
  }

  package func notify(of revocation: Revocation) {
    for (id, watcher) in watchers[revocation.user] ?? [:]
    where revocation.ends(requestFrom: watcher.start, withTokenIssuedAt: watcher.issued) {
      remove(id, of: revocation.user)?.action()
    }
  }

  @discardableResult
  private func remove(_ id: ObjectIdentifier, of user: UserID) -> Watcher? {
    let watcher = watchers[user]?.removeValue(forKey: id)
    if watchers[user]?.isEmpty == true { watchers[user] = nil }
    return watcher
  }
}
