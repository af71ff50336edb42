package import Core

/// A reader for which subjects keep each value until it has committed what it made of it.
///
/// Each of its cursors has a hold, which stays behind as the cursor moves on. The holds catch up when
/// a commit is done, so that neither slowness nor a crash loses a value. It belongs to one loop.
package final class DurableReader {
  /// What it is called when a publish has to wait for it.
  package let name: Name
  /// Whether a producer is likely to be waiting for its next commit, as those of `block` do.
  package private(set) var isCommitUrgent = false
  private let hub: SubjectHub
  /// The cursors that have moved or closed since the last `seal`.
  private var changed: [Cursor] = []

  init(named name: Name, in hub: SubjectHub) {
    self.name = name
    self.hub = hub
  }

  package var hasChanges: Bool { !changed.isEmpty }

  /// Returns a function that lets go of what has been taken so far.
  ///
  /// - Parameter oldest: By incarnation, the first offset that stays held although it has been taken.
  package func seal(keeping oldest: [UInt64: Int] = [:]) -> () -> Void {
    let sealed = changed
    changed = []
    let moves = sealed.compactMap { $0.sealHold(keeping: oldest[$0.view.snapshot.incarnation]) }
    isCommitUrgent = false
    return { [hub] in
      if !moves.isEmpty { hub.withTable { $0.move(moves) } }
    }
  }

  func cursorDidChange(_ cursor: Cursor, isUrgent: Bool) {
    changed.append(cursor)
    if isUrgent { isCommitUrgent = true }
  }
}
