import Core
package import Log

extension SubjectPort {
  /// Why the store cannot commit, for as long as that lasts.
  package var failure: StoreError? { hub.withTable { $0.failure?.error } }

  package var isPersistent: Bool { hub.store.isPersistent || hub.isClustered }

  /// Takes over what the store held. It comes before any other use of the hub, and `trim` follows.
  package func restore(_ contents: Contents) {
    hub.withTable { $0.restore(contents, from: inbox) }
  }

  /// Sheds what has passed its retention since it was stored.
  package func trim() {
    hub.withTable { table in
      table.isRestoring = false
      for subject in table.subjects.values { table.applyRetention(to: subject) }
    }
  }

  /// Has the next commit store something that is kept outside the subjects.
  package func edit(_ change: (inout Edits) -> Void) { hub.withTable { $0.edit(change) } }

  /// Calls back once all that has been changed or admitted so far is stored, or could not be. What
  /// could not be stays in effect, and is stored when the store works again. In a cluster, this node
  /// has by then also caught up with all that others had been told was stored.
  package func save(then completion: @escaping (StoreError?) -> Void) {
    guard isPersistent else { return completion(nil) }
    guard !hub.isClustered else {
      return propose(.beat) { result in
        if case .failure(.unavailable(let error)) = result {
          completion(error)
        } else {
          completion(nil)
        }
      }
    }
    let barrier = Barrier(from: inbox, completion: completion)
    hub.withTable { $0.add(barrier) }
  }
}
