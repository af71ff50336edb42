/// Makes `block` subjects keep what a run has taken until the run has committed what it made of it.
///
/// Otherwise a crash could send the run back to values that had been shed on its account.
package final class Escrow {
  /// The cursors that have moved since the last `seal`.
  private var moved: [ObjectIdentifier: Cursor] = [:]

  package init() {}

  package var isEmpty: Bool { moved.isEmpty }

  /// Returns a function that lets go of what has been taken so far.
  package func seal() -> () -> Void {
    let places = moved.values.map { ($0, $0.offset) }
    moved = [:]
    return { for (cursor, offset) in places { cursor.release(before: offset) } }
  }

  func add(_ cursor: Cursor) { moved[ObjectIdentifier(cursor)] = cursor }
}
