package import Core
package import Log

/// The users whose tokens are revoked. It follows keyed state, which is what makes it last.
///
/// Any thread may use it, and its lock is a leaf.
package final class RevocationList: Sendable {
  private struct State {
    var revocations = SortedSet<Revocation>()
    var observer: (@Sendable (Revocation) -> Void)?
  }

  private let state = Locked(State())
  /// Read without the lock, so that a server with no revocations never takes it.
  private let size = Gauge()

  package init() {}

  package var count: Int { size.value }

  /// Has `observer` told of each new revocation, on whichever thread makes it. It must only send mail.
  package func observe(by observer: @escaping @Sendable (Revocation) -> Void) {
    state.withLock { $0.observer = observer }
  }

  package subscript(user: UserID) -> Revocation? {
    count > 0 ? state.withLock { $0.revocations[user] } : nil
  }

  /// The first `limit` after this user's, in order.
  package func revocations(after user: UserID?, limit: Int) -> [Revocation] {
    state.withLock { $0.revocations.elements(after: user, limit: limit) }
  }

  /// Takes in what was stored, before any request is served.
  package func restore(from stored: KeyedState) {
    let entries = stored.owners[Revocation.owner]?[Revocation.section] ?? [:]
    change { revocations in
      for revocation in entries.compactMap(Revocation.init(storedAs:value:)) {
        revocations.insert(revocation)
      }
    }
  }

  /// Follows an edit of keyed state. That of any other owner changes nothing.
  package func apply(_ edit: StateEdit) {
    guard let key = edit.key, key.owner == Revocation.owner else { return }
    switch edit {
    case .setJSON(_, let value), .setBytes(_, let value):
      guard let revocation = Revocation(storedAs: key.name, value: value) else { return }
      change { $0.insert(revocation) }
      state.withLock(\.observer)?(revocation)
    case .remove, .removeSection, .removeOwner:
      if let user = UserID(storedAs: key.name) { change { $0.remove(user) } }
    }
  }

  private func change(_ body: (inout SortedSet<Revocation>) -> Void) {
    state.withLock { state in
      body(&state.revocations)
      size.add(state.revocations.count - size.value)
    }
  }
}
